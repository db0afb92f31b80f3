use smc_core::{Error, Loss, Result};

/// How training moves a pattern's field: from z to h = z + V·f, as a function of the deficit u = 1 − z.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Response {
    /// f = min(u₊/V, 1).
    Hinge,
    /// f = 2u₊/(1 + 2V).
    SquaredHinge,
    /// f = 2u/(1 + 2V).
    Square,
    /// f = u₊/V: the hard margin.
    Hard,
    /// f = u/V: the exact fit of h = 1.
    Interpolating,
    /// f = 1: Hebb's rule.
    Hebb,
    /// f = k·yᵏ⁻¹ at the slack y = 1 − h, for k other than 1 and 2.
    Power(f64),
    /// f = 1/(1 + eʰ).
    Logistic,
}

/// f = gain·u on from < u < to. Above a finite `to` it is 1, and below `from` it is 0.
pub struct Ramp {
    pub gain: f64,
    pub from: f64,
    pub to: f64,
}

impl Response {
    pub fn of(loss: Loss) -> Result<Self> {
        match loss {
            Loss::Slack { k: 1.0, .. } => Ok(Self::Hinge),
            Loss::Slack { k: 2.0, .. } => Ok(Self::SquaredHinge),
            Loss::Slack { k, .. } => Ok(Self::Power(k)),
            Loss::Logistic => Ok(Self::Logistic),
            Loss::Square => Ok(Self::Square),
            _ => Err(Error::Unsupported(format!("the theory does not cover the {loss} loss"))),
        }
    }

    /// The response's shape, if it is piecewise linear.
    pub fn ramp(self, v: f64) -> Option<Ramp> {
        const INF: f64 = f64::INFINITY;
        let (gain, from, to) = match self {
            Self::Hinge => (1.0 / v, 0.0, v),
            Self::SquaredHinge => (2.0 / (1.0 + 2.0 * v), 0.0, INF),
            Self::Square => (2.0 / (1.0 + 2.0 * v), -INF, INF),
            Self::Hard => (1.0 / v, 0.0, INF),
            Self::Interpolating => (1.0 / v, -INF, INF),
            Self::Hebb => (0.0, -INF, -INF),
            Self::Power(_) | Self::Logistic => return None,
        };
        Some(Ramp { gain, from, to })
    }

    /// The deficit u that training turns into the slack y, and du/dy.
    ///
    /// Where many deficits give one slack, this is the smallest, so P(u ≥ it) includes the atom.
    pub fn deficit_for(self, slack: f64, v: f64) -> (f64, f64) {
        let smooth = |loss: Loss| (slack + v * loss.pull(1.0 - slack), 1.0 + v * loss.curvature(1.0 - slack));
        match self {
            Self::Square => smooth(Loss::Square),
            Self::Logistic => smooth(Loss::Logistic),
            Self::Hebb => (slack + v, 1.0),
            Self::Interpolating if slack <= 0.0 => (f64::NEG_INFINITY, 0.0),
            _ if slack <= 0.0 => (slack, 1.0),
            Self::Hard | Self::Interpolating => (f64::INFINITY, 0.0),
            Self::Hinge => (slack + v, 1.0),
            Self::SquaredHinge => smooth(Loss::SQUARED_HINGE),
            Self::Power(k) => {
                (slack + v * k * slack.powf(k - 1.0), 1.0 + v * k * (k - 1.0) * slack.powf(k - 2.0))
            }
        }
    }

    /// The range of deficits that training moves exactly onto the margin.
    pub fn atom(self, v: f64) -> Option<(f64, f64)> {
        let has_atom = matches!(self, Self::Hinge | Self::Hard | Self::Interpolating);
        self.ramp(v).filter(|_| has_atom).map(|ramp| (ramp.from, ramp.to))
    }
}
