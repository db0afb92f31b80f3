//! Solutions with σ = 0, in which a finite share of the patterns lies exactly on one kink of the loss.
//!
//! A classifier is then constant, and a regression fits its noiseless labels exactly. The saddle point has no root there.
//! So every deficit is blurred by a noise, and the root is followed as that noise falls. Either σ falls with it, or the
//! root tends to an ordinary one.

use std::f64::consts::LN_10;

use smc_core::{Observable, Result, Target};

use crate::loss_side::Regime;
use crate::numerics::newton::{self, Root};
use crate::numerics::track::Track;
use crate::saddle::{AtSetting, Saddle, Setting, failure};
use crate::soft_margin::describe;
use crate::{Prediction, Status, Theory, limits, regression};

/// The first blur, in units of the margin or of the target's deviation. It falls by decades, at most so many.
const FIRST_BLUR: f64 = 0.3;
const DECADES: i32 = 7;
/// A root must have been followed over so many of them to count as pinned.
const LEAST_DECADES: i32 = 4;
/// With d ln σ/d ln blur below the first of these, the root has settled. Above the second, σ vanishes with the blur.
const SLOPES: (f64, f64) = (0.05, 0.99);
/// Next to the threshold the slope lies in between. Without an ordinary root, a σ below this counts as 0.
const NEGLIGIBLE_SIGMA: f64 = 1e-4;

pub enum Solution {
    Root(Root),
    Pinned(Box<Prediction>),
}

/// Whether a solution can be pinned, and no closed form tells where.
fn is_possible(theory: &Theory, setting: Setting) -> bool {
    let side = &theory.loss_side;
    let Some(target) = side.target else {
        return side.constant().is_on_kink
            && setting.regime == Regime::Soft
            && !theory.has_closed_threshold();
    };
    let has_noiseless_labels = target.kinds().any(|kind| kind.noise == 0.0);
    has_noiseless_labels
        && setting.regime == Regime::Soft
        && (setting.ridge == 0.0 || side.response(Regime::Soft).has_kink())
}

/// As [`Saddle::follow`], for a solution that may be pinned.
pub fn follow(
    theory: &Theory,
    saddle: &Saddle,
    track: &mut Track,
    setting_at: impl Fn(f64) -> Setting,
    target: f64,
) -> Result<Solution> {
    let setting = setting_at(target);
    if !is_possible(theory, setting) {
        return saddle.follow(track, setting_at, target).map(Solution::Root);
    } else if let Some(root) = track.advance(|parameter| AtSetting(saddle, setting_at(parameter)), target) {
        return Ok(Solution::Root(root));
    }
    *track = Track::default();
    // Whether a classifier is constant depends on C only through an L1 penalty, and a moderate C shows it best.
    let is_free_of_c = theory.loss_side.target.is_none() && setting.l1 == 0.0;
    let tested =
        if is_free_of_c { Setting { ridge: theory.loss_side.dual_unit(), ..setting } } else { setting };
    let blurred = as_the_blur_falls(theory, saddle, tested);
    let unblurred = || {
        let root = newton::solve(&AtSetting(saddle, tested), blurred.as_ref()?.roots[1].1.x, None)?;
        let at_c = |log_c| AtSetting(saddle, setting.with_log_c(log_c));
        if is_free_of_c {
            Track::starting_at(-tested.ridge.ln(), root).advance(at_c, -setting.ridge.ln())
        } else {
            Some(root)
        }
    };
    if !blurred.as_ref().is_some_and(Blurred::is_surely_pinned)
        && let Some(root) = unblurred().or_else(|| saddle.cold_start(setting))
    {
        *track = Track::starting_at(target, root);
        return Ok(Solution::Root(root));
    }
    let blurred = blurred.filter(Blurred::is_as_good_as_pinned).ok_or_else(|| failure(setting))?;
    let prediction = match &theory.loss_side.target {
        Some(target) => without_blur(theory, saddle, target, setting, &blurred)?,
        None => limits::constant(theory, setting.alpha, setting.ridge.recip()),
    };
    Ok(Solution::Pinned(Box::new(Prediction { residual: blurred.roots[1].1.residual, ..prediction })))
}

/// A regression's limit, by Richardson's extrapolation: all that is left of the blur is linear in it.
fn without_blur(
    theory: &Theory,
    saddle: &Saddle,
    target: &Target,
    setting: Setting,
    blurred: &Blurred,
) -> Result<Prediction> {
    let [coarse, fine] =
        blurred.roots.map(|(blur, root)| describe(theory, saddle, Setting { blur, ..setting }, &root));
    let (coarse, fine) = (coarse?, fine?);
    let limit = |of: &dyn Fn(&Prediction) -> Option<f64>| {
        let (coarse, fine) = (of(&coarse).unwrap_or(f64::NAN), of(&fine).unwrap_or(f64::NAN));
        if fine.is_finite() { fine + (fine - coarse) / 9.0 } else { fine }
    };
    let m = limit(&|found| Some(found.get(Observable::R)? * found.get(Observable::Q)?.sqrt()));
    let [bias, cost] =
        [Observable::B, Observable::Cost].map(|observable| limit(&|found| found.get(observable)));
    let pinned = regression::noiseless(theory, target, setting.alpha, (m, bias), setting.ridge.recip());
    Ok(if pinned.status == Status::Constant { pinned } else { pinned.with(Observable::Cost, cost) })
}

struct Blurred {
    /// The last two blurs, a decade apart, with their roots.
    roots: [(f64, Root); 2],
    /// d ln σ/d ln blur between them, and σ at the last, in the blur's units.
    slope: f64,
    sigma: f64,
    decades: i32,
}

impl Blurred {
    fn is_surely_pinned(&self) -> bool {
        self.decades >= LEAST_DECADES && self.slope > SLOPES.1
    }

    fn is_as_good_as_pinned(&self) -> bool {
        self.is_surely_pinned()
            || (self.decades >= LEAST_DECADES && self.slope > SLOPES.0 && self.sigma < NEGLIGIBLE_SIGMA)
    }
}

fn as_the_blur_falls(theory: &Theory, saddle: &Saddle, setting: Setting) -> Option<Blurred> {
    let unit = theory
        .loss_side
        .target
        .map_or(1.0, |target| target.moments().slope.hypot(target.moments().rest.sqrt()));
    let (at, first) = (|log_blur: f64| Setting { blur: log_blur.exp(), ..setting }, (FIRST_BLUR * unit).ln());
    let sigma_of = |root: &Root| saddle.unknowns.student(&root.x, setting.regime).sigma / unit;
    let mut before = (first.exp(), saddle.cold_start(at(first))?);
    let (mut track, mut last) = (Track::starting_at(first, before.1), None);
    for decades in 1..=DECADES {
        let log_blur = first - LN_10 * f64::from(decades);
        let Some(root) = track.advance(|log_blur| AtSetting(saddle, at(log_blur)), log_blur) else { break };
        let (sigma, here) = (sigma_of(&root), (log_blur.exp(), root));
        let slope = (sigma_of(&before.1) / sigma).log10();
        last = Some(Blurred { roots: [std::mem::replace(&mut before, here), here], slope, sigma, decades });
        if slope.abs() < SLOPES.0 && here.0 < 0.1 * unit * sigma {
            break;
        }
    }
    last
}
