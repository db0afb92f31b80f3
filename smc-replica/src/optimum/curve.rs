//! C_opt along α. On a dense curve the surveys run ahead, and between two with the same winner only that is solved.

use smc_core::Result;

use super::peak::Peak;
use super::{INF, Survey, Winner};
use crate::saddle::Setting;
use crate::soft_margin::SoftCurve;
use crate::{Prediction, Theory, limits};

/// On a curve with steps in ln α below the first, the surveys run ahead in strides of the second.
const SCOUTING: (f64, f64) = (0.04, 0.25);

pub struct OptimalCurve<'a> {
    survey: Survey<'a>,
    /// The ln α of the last point, and that of the last survey with its winner.
    last: f64,
    surveyed: (f64, Winner),
    /// The winner up to the last survey, if that lies ahead and has confirmed it.
    confirmed: Option<(Winner, Option<Peak>)>,
    /// The ends of C at the points, while the survey's own are ahead.
    trailing: SoftCurve<'a>,
}

impl<'a> OptimalCurve<'a> {
    pub fn new(theory: &'a Theory) -> Result<Self> {
        Ok(Self {
            survey: Survey::new(theory)?,
            last: -INF,
            surveyed: (-INF, Winner::Other),
            confirmed: None,
            trailing: SoftCurve::new(theory)?,
        })
    }

    pub fn at(&mut self, alpha: f64) -> Result<Prediction> {
        let theory = self.survey.search.theory;
        let setting = Setting::new(theory.response, alpha, 1.0, &theory.input_side);
        if let Some(net) = theory.input_side.elastic_net {
            return self.survey.with_l1(setting, net);
        } else if limits::degenerate(theory, theory.response, alpha, 1.0)?.is_some() {
            return SoftCurve::new(theory)?.soft(alpha, 0.0);
        }
        let step = alpha.ln() - std::mem::replace(&mut self.last, alpha.ln());
        if (0.0..SCOUTING.0).contains(&step) && alpha.ln() > self.surveyed.0 {
            self.scout(setting);
        }
        let is_covered = step >= 0.0 && alpha.ln() <= self.surveyed.0;
        if let Some(prediction) = is_covered.then(|| self.confirmed_at(setting)).flatten() {
            return Ok(prediction);
        }
        self.confirmed = None;
        let (prediction, winner) = self.survey.at(setting)?;
        // Up to a survey that found another winner, there is no use in scouting again.
        self.surveyed = (if is_covered { self.surveyed.0 } else { alpha.ln() }, winner);
        Ok(prediction)
    }

    fn scout(&mut self, setting: Setting) {
        let (ahead, before) = (setting.alpha.ln() + SCOUTING.1, self.surveyed.1);
        let peak = self.confirmed.take().and_then(|own| own.1).or_else(|| self.survey.peak.clone());
        let expected = if before == Winner::NewPeak { Winner::SamePeak } else { before };
        if expected == Winner::Other {
            return;
        }
        let is_confirmed = self.survey.at(setting.with_log_alpha(ahead)).is_ok_and(|own| own.1 == expected);
        self.surveyed = (ahead, expected);
        if is_confirmed {
            self.confirmed = Some((expected, peak));
        } else {
            (self.survey.peak, self.survey.uncontested_until) = (peak, -INF);
        }
    }

    fn confirmed_at(&mut self, setting: Setting) -> Option<Prediction> {
        match self.confirmed.as_mut()? {
            (Winner::Zero, _) => self.trailing.soft(setting.alpha, 0.0).ok(),
            (Winner::Infinite, _) => self.trailing.soft(setting.alpha, INF).ok(),
            (_, peak) => self
                .survey
                .search
                .describe(setting, peak.as_mut()?.follow(&self.survey.search, setting)?)
                .ok(),
        }
    }
}
