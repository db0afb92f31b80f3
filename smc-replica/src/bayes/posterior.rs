//! What is known of a fresh pattern's label at one q: Z_τ(ω), where s is normal with mean ω = √q·ξ and variance 1 − q.

use smc_core::Model;
use smc_core::kinds::ChannelKind;
use smc_core::numeric::{Profile, Slab, legendre, normal};

use crate::numerics::scalar::root_between;

/// ξ beyond this has no weight.
const REACH: f64 = 9.0;

/// A soft teacher's panel is split into one part for so many of its nodes, since Z′²/Z varies faster than Z.
const NODES_PER_PART: f64 = 4.0;

/// What the learner knows of how labels come about.
pub struct Teacher<'a> {
    pub model: &'a Model,
    /// For a logit or a formula, the chances of the labels +1 and −1.
    profiles: Option<[Profile; 2]>,
}

impl<'a> Teacher<'a> {
    pub fn new(model: &'a Model) -> Self {
        let profile = |class: f64| Profile::new(model.soft_teacher()?, &[class], 0.0);
        Self { model, profiles: profile(1.0).zip(profile(-1.0)).map(Into::into) }
    }
}

pub struct Posterior<'a> {
    model: &'a Model,
    profiles: Option<&'a [Profile; 2]>,
    /// √q and √(1 − q).
    pub overlap: f64,
    pub spread: f64,
    /// The deviation of what a rule sees.
    doubt: f64,
}

/// For the labels +1 and −1: Z and dZ/dω, each times the density of ξ.
struct Evidence {
    chances: [f64; 2],
    slopes: [f64; 2],
}

impl<'a> Posterior<'a> {
    /// At the log-odds ln(q/(1 − q)).
    pub fn new(teacher: &'a Teacher, odds: f64) -> Self {
        let [overlap, spread] = [-odds, odds].map(|odds| (1.0 + odds.exp()).sqrt().recip());
        let (model, profiles) = (teacher.model, teacher.profiles.as_ref());
        let blur = if let ChannelKind::Probit(deviation) = model.channel_kind() { deviation } else { 0.0 };
        Self { model, profiles, overlap, spread, doubt: blur.hypot(spread) }
    }

    fn evidence(&self, xi: f64) -> Evidence {
        let (mut chances, mut slopes) = ([0.0; 2], [0.0; 2]);
        match self.model.channel_kind() {
            ChannelKind::Clusters { separation, balance } => {
                for (i, (mean, share)) in
                    [(separation, balance), (-separation, 1.0 - balance)].into_iter().enumerate()
                {
                    chances[i] = share * normal::density(xi - mean * self.overlap);
                    slopes[i] = mean * chances[i];
                }
            }
            ChannelKind::Logit(_) | ChannelKind::Probability(_) => {
                for (i, (profile, class)) in self.profiles.into_iter().flatten().zip([1.0, -1.0]).enumerate()
                {
                    let [chance, lean] = profile.smoothed(class * self.overlap * xi, self.spread);
                    (chances[i], slopes[i]) =
                        (normal::density(xi) * chance, normal::density(xi) * class * lean / self.spread);
                }
            }
            ChannelKind::Sharp | ChannelKind::Probit(_) => {
                let rule = self.model.rule();
                let lowest = usize::from(rule.label(f64::NEG_INFINITY) < 0.0);
                let edges = rule.roots().iter().map(|root| (root - self.overlap * xi) / self.doubt);
                let (weight, mut lo) = (normal::density(xi), f64::NEG_INFINITY);
                for (i, hi) in edges.chain([f64::INFINITY]).enumerate() {
                    let (class, crossing) = ((lowest + i) % 2, weight * normal::density(hi) / self.doubt);
                    chances[class] += weight * normal::between(lo, hi);
                    slopes[class] -= crossing;
                    slopes[1 - class] += crossing;
                    lo = hi;
                }
            }
        }
        let noise = self.model.noise();
        let noisy = |[a, b]: [f64; 2]| [(1.0 - noise) * a + noise * b, (1.0 - noise) * b + noise * a];
        Evidence { chances: noisy(chances), slopes: noisy(slopes) }
    }

    /// Panel edges in ξ: evenly spaced, and on the scale of the doubt around each root.
    fn cuts(&self) -> Vec<f64> {
        let even = || (-6..=6).map(|i| 1.5 * f64::from(i));
        let mut cuts: Vec<f64> = even().collect();
        if let ChannelKind::Clusters { separation, .. } = self.model.channel_kind() {
            let steps = (2.0 * (REACH + separation * self.overlap)).ceil() as i32;
            return (-steps..=steps).map(|i| 0.5 * f64::from(i)).collect();
        } else if let Some([positive, _]) = self.profiles {
            let slab = Slab::new(f64::NEG_INFINITY, f64::INFINITY, 0.0, self.overlap, self.spread);
            slab.weighted_by(Some(positive)).panels(-REACH, REACH, Slab::DEPTH, |panel| {
                let parts = (panel.nodes / NODES_PER_PART).ceil();
                cuts.extend((1..=parts as u32).map(|part| panel.t + panel.width * f64::from(part) / parts));
            });
        } else {
            let around = |&root: &f64| even().map(move |step| (root + step * self.doubt) / self.overlap);
            cuts.extend(self.model.rule().roots().iter().flat_map(around).filter(|xi| xi.abs() <= REACH));
        }
        cuts.sort_by(f64::total_cmp);
        cuts
    }

    fn nodes<'b>(&'b self, cuts: &'b [f64]) -> impl Iterator<Item = (f64, f64, Evidence)> + 'b {
        let nodes = cuts.windows(2).flat_map(|pair| {
            let width = pair[1] - pair[0];
            legendre(13.0).iter().map(move |(node, weight)| (pair[0] + node * width, weight * width))
        });
        nodes.map(|(xi, weight)| (xi, weight, self.evidence(xi)))
    }

    /// ∫ Σ_τ term(ξ, chance, slope) dξ.
    fn sum(&self, term: impl Fn(f64, f64, f64) -> f64) -> f64 {
        let at = |(xi, weight, Evidence { chances, slopes }): (f64, f64, Evidence)| {
            weight
                * (0..2)
                    .filter(|&i| chances[i] > 1e-300)
                    .map(|i| term(xi, chances[i], slopes[i]))
                    .sum::<f64>()
        };
        self.nodes(&self.cuts()).map(at).sum()
    }

    /// E Σ Z′²/Z.
    pub fn information(&self) -> f64 {
        self.sum(|_, chance, slope| slope * (slope / chance))
    }

    /// E Σ Z ln Z.
    pub fn negative_entropy(&self) -> f64 {
        self.sum(|xi, chance, _| chance * (chance.ln() + 0.5 * xi * xi - normal::density(0.0).ln()))
    }

    /// The `log_loss` and the `brier` of the posterior's own chances.
    pub fn calibration(&self) -> [f64; 2] {
        let mut sums = [0.0; 2];
        for (_, weight, Evidence { chances: [plus, minus], .. }) in self.nodes(&self.cuts()) {
            if plus.min(minus) > 1e-300 {
                sums[0] += weight * (plus * (minus / plus).ln_1p() + minus * (plus / minus).ln_1p());
                sums[1] += weight * plus * (minus / (plus + minus));
            }
        }
        sums
    }

    /// The errors of naming the likelier label: on all patterns, and on those of the classes +1 and −1.
    pub fn errors(&self) -> [f64; 3] {
        let lead = |xi: f64| {
            let [plus, minus] = self.evidence(xi).chances;
            plus - minus
        };
        let mut cuts = self.cuts();
        let fine = |pair: &[f64]| {
            [0, 1, 2, 3, 4, 5, 6, 7].map(|i| pair[0] + (pair[1] - pair[0]) * f64::from(i) / 8.0)
        };
        let probes: Vec<f64> = cuts.windows(2).flat_map(fine).collect();
        for pair in probes.windows(2).filter(|pair| lead(pair[0]).signum() * lead(pair[1]).signum() < 0.0) {
            cuts.extend(root_between(|xi| Some(lead(xi)), pair[0], pair[1], 1e-12 * self.spread));
        }
        cuts.extend(probes.iter().filter(|&&xi| lead(xi) == 0.0));
        cuts.sort_by(f64::total_cmp);
        let (mut wrong, mut whole) = ([0.0; 2], [0.0; 2]);
        for (_, weight, Evidence { chances, .. }) in self.nodes(&cuts) {
            for (i, (own, other)) in
                [(chances[0], chances[1]), (chances[1], chances[0])].into_iter().enumerate()
            {
                wrong[i] += weight * own * if own == other { 0.5 } else { f64::from(own < other) };
                whole[i] += weight * own;
            }
        }
        [wrong[0] + wrong[1], wrong[0] / whole[0], wrong[1] / whole[1]]
    }
}
