//! The wallet against a simple model, and against racing processes.

use jiff::{SignedDuration, Timestamp};
use schemalab::run::{LongContext, Money, Price, Purse};
use schemalab::wallet::{Balance, Ending, Hold, HoldRequest, Wallet};
use schemalab::wire::Usage;
use serde_json::json;

use crate::support::{ANSWER, Ran, Reply, Sandbox, Server, body, weather};

#[test]
fn seeded_runs_agree_with_a_simple_model() {
    for seed in 0..12 {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        let mut wallet = Wallet::new(folder.path());
        let mut model = Balance {
            funds: Money::dollars(5),
            ..Balance::default()
        };
        let mut open: Vec<(Hold, bool)> = Vec::new();
        for _ in 0..150 {
            let amount = Money(random.i64(0..3_000_000_000));
            match random.u8(0..10) {
                0 => wallet = Wallet::new(folder.path()),
                1 => model.funds = wallet.set(Purse::Real, amount).map(|_| amount).unwrap(),
                2..6 => {
                    // A deadline in the past is a process that slept through it.
                    let (expires, estimate) = (random.u8(0..4) == 0, Money(amount.0 / 3));
                    let deadline =
                        Timestamp::now() + SignedDuration::from_hours(if expires { -1 } else { 1 });
                    let held = wallet
                        .hold(HoldRequest {
                            purse: Purse::Real,
                            amount,
                            estimate,
                            deadline,
                            label: String::new(),
                        })
                        .unwrap();
                    assert_eq!(held.is_ok(), amount <= model.available());
                    if let Ok(hold) = held {
                        if expires {
                            model.possibly_billed.0 += estimate.0
                        } else {
                            model.held.0 += amount.0
                        }
                        open.push((hold, expires));
                    }
                }
                _ if open.is_empty() => {}
                kind => {
                    let (hold, expired) = open.swap_remove(random.usize(..open.len()));
                    let ending = if kind < 8 {
                        Ending::Charge {
                            amount,
                            estimated: false,
                        }
                    } else {
                        Ending::Release {
                            possibly_billed: kind == 9,
                        }
                    };
                    model.held.0 -= if expired { 0 } else { hold.amount.0 };
                    if kind < 8 {
                        (model.funds, model.spent) = (model.funds - amount, model.spent + amount);
                        model.possibly_billed.0 -= if expired { hold.estimate.0 } else { 0 };
                    } else if kind == 9 && !expired {
                        model.possibly_billed.0 += hold.estimate.0;
                    }
                    assert_eq!(wallet.end(hold, ending).unwrap(), expired);
                }
            }
            assert_eq!(wallet.balance(Purse::Real).unwrap(), model, "seed {seed}");
        }
        assert_eq!(
            wallet.balance(Purse::Practice).unwrap().available(),
            Money::dollars(100)
        );
    }
}

#[test]
fn no_usage_within_its_bounds_costs_more_than_the_hold() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut rate = || Money(random.i64(0..4).min(1) * random.i64(0..20_000_000_000));
        let long_context = Some(LongContext {
            above_tokens: 500,
            input: rate(),
            output: rate(),
        })
        .filter(|long| long.input.0 % 2 == 0);
        let price = Price {
            input: rate(),
            output: rate(),
            cache_read: rate(),
            cache_write: rate(),
            long_context,
        };
        let (most_input, most_output) = (random.u64(..1000), random.u64(..1000));
        let input = random.u64(..=most_input);
        let cache_read = random.u64(..=input);
        let usage = Usage {
            input,
            output: random.u64(..=most_output),
            cache_read,
            cache_write: random.u64(..=input - cache_read),
            reasoning: 0,
        };
        assert!(
            price.cost(&usage).unwrap() <= price.worst_case(most_input, most_output).unwrap(),
            "{price:?} {usage:?}"
        );
    }
}

#[test]
fn cost_rounds_up_once_and_refuses_to_overflow() {
    let price: Price = "0.0004,0.0004".parse().unwrap();
    assert_eq!(
        price.cost(&Usage {
            input: 1,
            output: 1,
            ..Usage::default()
        }),
        Some(Money(1))
    );
    assert_eq!(
        "1000,1000"
            .parse::<Price>()
            .unwrap()
            .worst_case(u64::MAX, 1),
        None
    );
    for bad in ["-1", "NaN", "inf", "1e30", "five", "1,5"] {
        assert!(bad.parse::<Money>().is_err(), "{bad}");
    }
    assert_eq!(
        ["$4.9968", "$0.000246", "$1,200.00", "$0.000000004", "$0"].map(str::to_owned),
        [4_996_800_000, 246_000, 1_200_000_000_000, 4, 0].map(|n| Money(n).to_string())
    );
}

#[test]
fn the_ledger_cannot_be_changed() {
    let folder = tempfile::tempdir().unwrap();
    Wallet::new(folder.path()).balance(Purse::Real).unwrap();
    let connection = rusqlite::Connection::open(folder.path().join("wallet.db")).unwrap();
    for sql in ["UPDATE ledger SET funds = 9", "DELETE FROM ledger"] {
        assert!(
            connection
                .execute(sql, [])
                .unwrap_err()
                .to_string()
                .contains("append-only")
        );
    }
}

#[test]
fn racing_processes_never_hold_more_than_there_is() {
    let (sandbox, gate) = (
        Sandbox::new(),
        std::sync::Arc::new(std::sync::RwLock::new(())),
    );
    let hold = sandbox
        .send(
            &body(weather()),
            &Server::always(Reply::chat(ANSWER)),
            "openai",
            "",
        )
        .number("/wallet/held_usd");
    sandbox.run(&format!("wallet set {}", hold * 3.5));
    let (closed, waiting) = (gate.write().unwrap(), gate.clone());
    let server = Server::new(move |_| waiting.read().map(|_| Reply::chat(ANSWER)).unwrap());
    let mut children: Vec<_> = (0..10)
        .map(|_| {
            sandbox
                .command(&format!("send body.json --json {}", server.flags("openai")))
                .spawn()
                .unwrap()
        })
        .collect();
    crate::support::wait_until("each is held or refused", || {
        children
            .iter_mut()
            .filter_map(|child| child.try_wait().unwrap())
            .count()
            + server.seen().len()
            == 10
    });
    assert_eq!(server.seen().len(), 3);
    drop(closed);
    let statuses: Vec<_> = children
        .into_iter()
        .map(|child| Ran::from(child.wait_with_output().unwrap()).json["status"].clone())
        .collect();
    assert_eq!(statuses.iter().filter(|status| **status == 402).count(), 7);
    sandbox
        .json("wallet")
        .has(0, json!({"held_usd": 0, "spent_usd": 0.0008}));
}

#[test]
fn first_runs_may_race_to_create_the_files() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    let line = format!(
        "send weather.schema.json --prompt hi --json {}",
        server.flags("openai")
    );
    let children: Vec<_> = (0..8)
        .map(|_| sandbox.command(&line).spawn().unwrap())
        .collect();
    for child in children {
        Ran::from(child.wait_with_output().unwrap()).has(0, json!({"warnings": []}));
    }
    sandbox
        .json("wallet")
        .has(0, json!({"available_usd": 4.9984}));
}

#[test]
fn an_estimate_is_never_rounded_down_nor_a_balance_up() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let amount = Money(random.i64(0..) >> random.u32(4..63));
        let rough = amount.rough_ceiling();
        assert!(
            amount <= rough && rough.0 <= amount.0 + amount.0 / 10,
            "{amount:?}"
        );
        assert!(amount.whole_cents() <= amount && (amount - amount.whole_cents()).0 < 10_000_000);
    }
}
