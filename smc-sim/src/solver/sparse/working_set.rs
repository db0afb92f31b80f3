//! An L1 penalty on sparse rows. Most weights stay 0, so the dense solver takes a working set of the columns.
//!
//! A column with |Zᵀa| ≤ θ adds nothing to either objective. Once all the others are in the set, its gap is the whole problem's.

use smc_core::Objective;

use super::super::certificate::{Iterate, Problem};
use super::super::cost::Cost;
use super::super::{Failure, Solved, l1};
use super::SignedRows;
use crate::memory::Workload;

/// A round adds as many columns as have a weight, or this many.
const MIN_ENTERING: usize = 100;
/// From this round on no column leaves, so that the set cannot go round in circles.
const LAST_PRUNING: usize = 20;

pub fn solve(problem: &Problem, rows: &SignedRows, previous: Option<&(Cost, Iterate)>) -> Solved<Iterate> {
    let Problem { design, settings, cost, .. } = *problem;
    let (features, objective) = (design.features(), Objective { l1: design.l1, ..Objective::of(cost.loss) });
    let constant =
        || Iterate { w: vec![0.0; rows.stride()], a: problem.constant_duals(), ..Iterate::default() };
    let (mut solved_at, mut point) =
        previous.map_or_else(|| (None, constant()), |(cost, point)| (Some(*cost), point.clone()));
    let mut set: Vec<usize> = Vec::new();
    for round in 0.. {
        let (pulls, mut is_in) = (design.combination(&point.a), vec![false; features]);
        set.iter().for_each(|&j| is_in[j] = true);
        let mut entering: Vec<usize> =
            (0..features).filter(|&j| !is_in[j] && pulls[j].abs() > design.l1).collect();
        if round > 0 && entering.is_empty() {
            break;
        }
        set = (0..features).filter(|&j| point.w[j] != 0.0 || (is_in[j] && round >= LAST_PRUNING)).collect();
        entering.retain(|&j| point.w[j] == 0.0);
        entering.sort_by(|&a, &b| pulls[b].abs().total_cmp(&pulls[a].abs()));
        entering.truncate(set.len().max(MIN_ENTERING));
        set.extend(entering);
        set.extend(set.is_empty().then_some(0));
        if Workload::new(design.count(), &[]).with_penalty(set.len() as f64, objective)
            > settings.spare_memory
        {
            let cause = format!(
                "the L1 penalty leaves {} weights or more, whose columns do not fit in memory; lower C",
                set.len()
            );
            return Err(Failure::not_converged(1.0, cause));
        }
        let part = design.with_columns(rows, &set);
        // The bias has another unit there, and comes after the weights.
        let (units, places) = (design.scales.bias_unit() / part.scales.bias_unit(), || {
            set.iter().copied().chain(design.bias_column())
        });
        let start = solved_at.map(|cost| {
            let mut w: Vec<f64> =
                places().map(|j| if j == features { units * point.w[j] } else { point.w[j] }).collect();
            w.resize(part.rows().stride(), 0.0);
            (cost, Iterate { w, ..point.clone() })
        });
        let (found, mut w) =
            (l1::solve(Problem::new(&part, settings, cost), start.as_ref())?, vec![0.0; rows.stride()]);
        places()
            .zip(&found.w)
            .for_each(|(j, weight)| w[j] = if j == features { weight / units } else { *weight });
        (solved_at, point) = (Some(cost), Iterate { w, ..found });
    }
    Ok(point)
}
