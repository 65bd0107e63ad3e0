//! `wallet`, `models` and `prices`.

use serde_json::json;

use super::arguments::{self, RouteFlags, WalletAction};
use super::input;
use super::session::Session;
use super::status::{Error, Outcome, Status};
use crate::provider::catalog::DEFAULT_PROVIDER;

use crate::provider::prices::PriceTable;
use crate::run::{Money, Purse};

pub fn wallet(arguments: &arguments::Wallet, session: &Session) -> Outcome {
    let (wallet, purse) = (
        &session.gateway.wallet,
        if arguments.practice {
            Purse::Practice
        } else {
            Purse::Real
        },
    );
    let balance = match arguments.action {
        Some(WalletAction::Set { usd }) => wallet.set(purse, usd)?,
        None => wallet.balance(purse)?,
    };
    let document = || {
        json!({
            "available_usd": balance.available().usd(),
            "held_usd": balance.held.usd(),
            "spent_usd": balance.spent.usd(),
            "possibly_billed_usd": balance.possibly_billed.usd(),
        })
    };
    session.out.result(document, || {
        let unbilled = (balance.possibly_billed > Money::ZERO)
            .then(|| format!(", about {} possibly billed", balance.possibly_billed));
        format!(
            "{}: {} available, {} held, {} spent{}",
            purse.label(),
            balance.available(),
            balance.held,
            balance.spent,
            unbilled.unwrap_or_default()
        )
    })?;
    Ok(Status::Ok)
}

pub async fn models(flags: &RouteFlags, session: &Session) -> Outcome {
    let choice = input::choice(flags, flags.provider.as_deref().unwrap_or(DEFAULT_PROVIDER));
    if flags.model.is_some()
        || flags.dialect.is_some()
        || flags.price.is_some()
        || flags.compile_time.is_some()
    {
        session.out.note("note: --model, --dialect, --price and --compile-time do not change the list of models.");
    }
    let models = session
        .gateway
        .list_models(choice)
        .await
        .map_err(Error::Usage)?;
    session
        .out
        .result(|| json!({"models": models}), || models.join("\n"))?;
    Ok(Status::Ok)
}

pub async fn prices(arguments: &arguments::Prices, session: &Session) -> Outcome {
    let gateway = &session.gateway;
    if let Some(url) = &arguments.refresh {
        PriceTable::refresh(&gateway.transport, url, &gateway.home.data)
            .await
            .map_err(|error| Error::Usage(error.to_string()))?;
    }
    let table = gateway.catalog()?.prices;
    session.out.result(
        || &table,
        || {
            let rows = table.prices.iter().flat_map(|(provider, list)| {
                list.iter()
                    .map(move |(model, price)| format!("{provider} {model}: {price}\n"))
            });
            format!(
                "{}Checked {}. {}",
                rows.collect::<String>(),
                table.checked,
                table.source
            )
        },
    )?;
    Ok(Status::Ok)
}
