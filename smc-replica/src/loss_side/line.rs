//! A straight part of the graph of f against the slack y: a quadratic or a linear piece of a loss, or a kink.
//!
//! Along it the deficit u = y + V·f is linear too, so f is explicit in u.

#[derive(Debug, Clone, Copy)]
pub struct Line {
    /// y, f and ℓ at the parameter p = 0.
    pub slack: f64,
    pub dual: f64,
    pub loss: f64,
    /// dy/dp and df/dp. At a kink the first is 0, and on a linear piece the second.
    pub run: f64,
    pub rise: f64,
    /// The range of p.
    pub span: (f64, f64),
}

/// A [`Line`] at one V. For from < u < to, f = `Line::dual` + gain·(u − origin), and y = `Line::slack` + kept·(u − origin).
pub struct Ramp {
    pub from: f64,
    pub to: f64,
    /// to − from, with the digits that those lose beside a far origin.
    pub width: f64,
    pub origin: f64,
    pub gain: f64,
    pub kept: f64,
}

impl Line {
    /// The kink at this slack, over which f runs through `duals`.
    pub fn kink(slack: f64, duals: (f64, f64), loss: f64) -> Self {
        Self { slack, dual: 0.0, loss, run: 0.0, rise: 1.0, span: duals }
    }

    #[inline]
    pub fn ramp(&self, v: f64) -> Ramp {
        let (origin, speed) = (self.slack + v * self.dual, self.run + v * self.rise);
        let (from, to) = (origin + self.span.0 * speed, origin + self.span.1 * speed);
        Ramp {
            from,
            to,
            width: (self.span.1 - self.span.0) * speed,
            origin,
            gain: self.rise / speed,
            kept: self.run / speed,
        }
    }

    /// Whether f = 0 all along.
    pub fn is_flat(&self) -> bool {
        self.dual == 0.0 && self.rise == 0.0
    }
}
