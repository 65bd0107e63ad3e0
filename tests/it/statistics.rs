//! The intervals and verdicts, held to their level by seeded simulation.

use fastrand::Rng;
use schemalab::score::statistics::{Difference, Share, Standing, interval};

const VALUES: usize = 4;

/// A set of cases, some harder than others, whose values go wrong together.
#[derive(Clone, Copy, Debug)]
struct World {
    cases: usize,
    repeats: usize,
    /// The mean share of values that are wrong.
    faults: f64,
}

impl World {
    fn answer(self, hardness: f64, faults: f64, random: &mut Rng) -> Share {
        let mut right = 0;
        for _ in 0..self.repeats {
            let slip = 2.0 * random.f64();
            right += (0..VALUES)
                .map(|_| usize::from(random.f64() >= faults * hardness * slip))
                .sum::<usize>();
        }
        Share {
            part: 2.0 * right as f64 / self.repeats as f64,
            whole: 2.0 * VALUES as f64,
        }
    }

    fn compare(self, faults_after: f64, random: &mut Rng) -> Difference {
        let case = |_| {
            let hardness = 2.0 * random.f64();
            [self.faults, faults_after].map(|faults| self.answer(hardness, faults, random))
        };
        Difference::of(&(0..self.cases).map(case).collect::<Vec<_>>())
    }
}

fn share_of(trials: usize, mut happens: impl FnMut() -> bool) -> f64 {
    (0..trials).map(|_| usize::from(happens())).sum::<usize>() as f64 / trials as f64
}

#[test]
fn equal_variants_are_called_different_about_one_time_in_twenty() {
    // With few cases that differ, no test can use all of its 5%: the least share is for that.
    for (cases, repeats, faults, least) in [
        (40, 1, 0.25, 0.02),
        (10, 1, 0.25, 0.005),
        (10, 5, 0.25, 0.02),
        (40, 3, 0.02, 0.005),
        (10, 1, 0.02, 0.0),
    ] {
        let (world, mut random) = (
            World {
                cases,
                repeats,
                faults,
            },
            Rng::with_seed(7),
        );
        let share = share_of(600, || {
            world.compare(faults, &mut random).standing != Standing::Unclear
        });
        println!("{world:?}: {share:.3}");
        assert!((least..=0.07).contains(&share), "{world:?}: {share}");
    }
}

#[test]
fn a_real_gain_is_found_and_the_cases_said_to_settle_it_do() {
    let mut random = Rng::with_seed(8);
    let world = World {
        cases: 30,
        repeats: 1,
        faults: 0.25,
    };
    let mut needed: Vec<usize> = (0..60)
        .filter_map(|_| world.compare(0.18, &mut random).cases_to_settle)
        .collect();
    needed.sort_unstable();
    let enough = World {
        cases: needed[needed.len() / 2],
        ..world
    };
    let found = share_of(30, || {
        enough.compare(0.18, &mut random).standing == Standing::Better
    });
    assert!(found >= 0.7 && enough.cases < 1000, "{enough:?}: {found}");
}

#[test]
fn the_interval_of_a_score_holds_the_true_one() {
    for (cases, repeats, faults) in [(10, 1, 0.25), (100, 1, 0.25), (20, 5, 0.25), (30, 1, 0.02)] {
        let (world, mut random) = (
            World {
                cases,
                repeats,
                faults,
            },
            Rng::with_seed(9),
        );
        let held = share_of(1000, || {
            let shares: Vec<Share> = (0..cases)
                .map(|_| world.answer(2.0 * random.f64(), faults, &mut random))
                .collect();
            let [low, high] = interval(&shares).unwrap();
            (low..=high).contains(&(1.0 - faults))
        });
        println!("{world:?}: {held:.3}");
        assert!(held >= 0.93, "{world:?}: {held}");
    }
}

#[test]
fn five_cases_can_never_show_a_difference() {
    let pair = [0.0, 2.0].map(|part| Share { part, whole: 2.0 });
    assert_eq!(Difference::of(&[pair; 5]).standing, Standing::Unclear);
    assert_eq!(Difference::of(&[pair; 6]).standing, Standing::Better);
}
