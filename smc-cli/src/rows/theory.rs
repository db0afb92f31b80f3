use smc_core::{Model, Observable};
use smc_replica::Theory;

use super::{Host, given_c, status, with_learner};
use crate::Result;
use crate::request::Request;
use crate::table::{Row, Table};

pub fn theory(request: &Request, host: &dyn Host) -> Result<Table> {
    let at_dimension = |&dimension: &usize| Ok((Some(dimension), request.model.at_dimension(dimension)?));
    let mut models: Vec<(Option<usize>, Model)> =
        request.dimensions.iter().map(at_dimension).collect::<Result<_>>()?;
    if models.is_empty() {
        models.push((None, request.model.clone()));
    }
    host.expect((models.len() * request.learners.len()) as u64);
    let mut table = Table::default();
    for (dimension, model) in models {
        let theory = Theory::new(&model)?;
        let orders = if model.kernel().is_some() { model.blocks()?.len() } else { 0 };
        for &learner in &request.learners {
            for (solved, &alpha) in theory.curve(learner, &request.alphas)?.into_iter().zip(&request.alphas) {
                let status = status(&solved, &mut table);
                let prediction = solved.as_ref().ok();
                let mut row = Row::default()
                    .with("alpha", alpha)
                    .with("C", prediction.map_or(given_c(learner), |p| p.c));
                if model.kernel().is_some() {
                    row = row.with("N", dimension);
                }
                for &observable in Observable::ALL {
                    row = row.with(observable.name(), prediction.and_then(|p| p.get(observable)));
                    if observable == Observable::Q {
                        row = row.with("x", prediction.and_then(|p| p.x));
                    }
                }
                for order in 0..orders {
                    row = row.with(
                        format!("R_{order}"),
                        prediction.and_then(|p| p.overlap_by_order.get(order).copied()),
                    );
                }
                let row = row.with("residual", prediction.map(|p| p.residual)).with("status", status);
                table.rows.push(with_learner(row, learner));
            }
            host.advance();
        }
    }
    Ok(table)
}
