use smc_core::Loss;
use smc_core::kinds::LossKind;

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

/// How a response is integrated.
pub enum Shape {
    /// f = gain·u on from < u < to. Above a finite `to` it is 1, and below `from` it is 0.
    Ramp {
        gain: f64,
        /// 1 − V·gain: the part of the deficit that is left as a slack.
        kept: f64,
        from: f64,
        to: f64,
    },
    Power(f64),
    Logistic,
}

impl Response {
    pub fn of(loss: Loss) -> Self {
        match loss.kind() {
            LossKind::Slack(1.0) => Self::Hinge,
            LossKind::Slack(2.0) => Self::SquaredHinge,
            LossKind::Slack(k) => Self::Power(k),
            LossKind::Logistic => Self::Logistic,
            LossKind::Square => Self::Square,
        }
    }

    pub fn shape(self, v: f64) -> Shape {
        const INF: f64 = f64::INFINITY;
        let (gain, kept, from, to) = match self {
            Self::Hinge => (1.0 / v, 0.0, 0.0, v),
            Self::SquaredHinge => (2.0 / (1.0 + 2.0 * v), 1.0 / (1.0 + 2.0 * v), 0.0, INF),
            Self::Square => (2.0 / (1.0 + 2.0 * v), 1.0 / (1.0 + 2.0 * v), -INF, INF),
            Self::Hard => (1.0 / v, 0.0, 0.0, INF),
            Self::Interpolating => (1.0 / v, 0.0, -INF, INF),
            Self::Hebb => (0.0, 1.0, -INF, -INF),
            Self::Power(k) => return Shape::Power(k),
            Self::Logistic => return Shape::Logistic,
        };
        Shape::Ramp { gain, kept, from, to }
    }

    /// ℓ, from the slack y and the pull f there.
    #[inline]
    pub fn loss(self, slack: f64, pull: f64) -> f64 {
        match self {
            Self::Hinge | Self::Hard | Self::Interpolating | Self::Hebb => slack,
            Self::SquaredHinge | Self::Square => slack * slack,
            Self::Power(k) => slack * pull / k,
            Self::Logistic => Loss::Logistic.value(1.0 - slack),
        }
    }

    /// V·f, by which training has moved a pattern that ends at the slack y, and du/dy. Its deficit u was y + V·f.
    ///
    /// Where many deficits give one slack, this is for the smallest, so P(u ≥ it) includes the atom.
    pub fn push_for(self, slack: f64, v: f64) -> (f64, f64) {
        let smooth = |loss: Loss| (v * loss.pull(1.0 - slack), 1.0 + v * loss.curvature(1.0 - slack));
        match self {
            Self::Square => smooth(Loss::Square),
            Self::Logistic => smooth(Loss::Logistic),
            Self::Hebb => (v, 1.0),
            Self::Interpolating if slack <= 0.0 => (f64::NEG_INFINITY, 0.0),
            _ if slack <= 0.0 => (0.0, 1.0),
            Self::Hard | Self::Interpolating => (f64::INFINITY, 0.0),
            Self::Hinge => (v, 1.0),
            Self::SquaredHinge => smooth(Loss::SQUARED_HINGE),
            Self::Power(k) => (v * k * slack.powf(k - 1.0), 1.0 + v * k * (k - 1.0) * slack.powf(k - 2.0)),
        }
    }

    /// The range of deficits that training moves exactly onto the margin.
    pub fn atom(self, v: f64) -> Option<(f64, f64)> {
        let has_atom = matches!(self, Self::Hinge | Self::Hard | Self::Interpolating);
        match self.shape(v) {
            Shape::Ramp { from, to, .. } => has_atom.then_some((from, to)),
            Shape::Power(_) | Shape::Logistic => None,
        }
    }
}
