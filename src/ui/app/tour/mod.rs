//! The guided tour. Each step drives the real app on a desk of its own, in a fresh temporary folder
//! and against rehearsal, so it shows the same whatever came before it.

mod steps;

use tokio_util::sync::CancellationToken;

use super::controller::{Controller, failure};
use super::desk::Desk;
use crate::gateway::Gateway;
use crate::lab::Job;
use crate::provider::catalog::Choice;
use crate::provider::keys::Keyring;
use crate::provider::settings::Settings;
use crate::schema::{Dialect, fix};
use crate::store::Home;
use crate::ui::kit::Diff;
use crate::ui::state::command::{Action, Command};
use crate::ui::state::document::Document;
use crate::ui::state::event::Event;
use crate::ui::state::jobs::{Kind, Sending};
use crate::ui::state::layout::{LayoutChange, Pane, SchemaTab, Screen};
use crate::ui::state::rewrite;
use crate::ui::state::session::Session;
use crate::ui::state::snapshot::Snapshot;
use crate::ui::tone::Tone;
use crate::ui::views::Slide;
use crate::workspace::examples;
use steps::{Cache, STEPS, Scene, Show, Text};

pub struct Tour {
    pub desk: Desk,
    pub slide: Slide,
    folder: tempfile::TempDir,
}

impl Tour {
    pub fn at(index: usize, own: &Controller) -> std::io::Result<Self> {
        let step = &STEPS[index];
        let folder = tempfile::tempdir()?;
        let home = Home {
            data: folder.path().to_owned(),
            models: own.gateway.home.models.clone(),
        };
        let mut controller =
            Controller::new(Gateway::new(home, Keyring::in_memory()), own.tasks.clone());
        controller.native_dialogs = own.native_dialogs;
        controller.session.is_tour = true;
        controller.session.layout.spotlight = Some(step.spot);
        controller
            .session
            .layout
            .apply(LayoutChange::ToggleFolded(Pane::Files));
        let diff = stage(&mut controller, &step.scene);
        controller.refresh();
        let slide = Slide {
            index,
            count: STEPS.len(),
            title: step.title,
            text: step.text,
            diff,
        };
        Ok(Self {
            desk: Desk::new(controller),
            slide,
            folder,
        })
    }

    /// Hands whatever the user made or changed during it to their own session.
    pub fn end(mut self, own: &mut Session) {
        let controller = &mut self.desk.controller;
        controller.cancel_all();
        for mut document in controller.session.documents.take_users_own() {
            let is_open_already = document
                .file
                .path
                .as_ref()
                .is_some_and(|path| own.documents.at(path).is_some());
            if is_open_already && !document.is_dirty() {
                continue;
            }
            if std::mem::take(&mut document.file.is_example) {
                document.set_base(Default::default());
            }
            // Their results would go to a desk that is gone.
            document.rewrites = Default::default();
            document.body.is_working = false;
            let id = own.documents.keep(document);
            if let Some(kept) = own.documents.get(id) {
                own.say(
                    Tone::Warn,
                    format!(
                        "Kept {}, which you made or changed during the tour.",
                        kept.name
                    ),
                );
            }
        }
        // Cancelled calls still write their ends there.
        let folder = self.folder;
        controller.tasks.spawn(async move || {
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
            drop(folder);
        });
    }
}

/// Shows the scene's example and starts its work. Gives the fix that it made, if that is the point.
fn stage(controller: &mut Controller, scene: &Scene) -> Option<Diff> {
    let (_, mut contents) = examples::all().find(|(name, _)| *name == scene.example)?;
    let mut diff = None;
    if scene.text != Text::AsWritten {
        let fixed = fix::all(
            &contents.text,
            &rewrite::parse(&contents.text).ok()?,
            &[Dialect::Bedrock],
        )
        .text;
        diff = (scene.text == Text::FixedWithDiff)
            .then(|| Diff::new(&contents.text, &fixed).without_context());
        contents.text = fixed;
    }
    contents.lab.provider = Some("rehearsal".into());
    contents.lab.model = Some(scene.model.into());
    (scene.adjust)(&mut contents.lab.request);
    let mut document = Document::example(scene.example, contents);
    document.use_input(scene.input);
    let (id, snapshot) = (document.id, document.snapshot());
    controller.session.documents.replace_example(document);

    let layout = &mut controller.session.layout;
    let action = match scene.show {
        Show::Answer => Action::Send(Sending::Plain),
        Show::Weight => {
            layout.schema_tab = SchemaTab::Weight;
            Action::Send(Sending::Plain)
        }
        Show::Cases => {
            layout.screen = Screen::Evaluate;
            Action::Start(Kind::Cases)
        }
        Show::Matrix => {
            layout.screen = Screen::Matrix;
            Action::Start(Kind::Matrix)
        }
    };
    let cache = scene.cache;
    controller.spawn(async move |gateway| {
        match prepare_rehearsal(&gateway, &snapshot, cache).await {
            Ok(()) => Event::Ready(Command::On(id, action)),
            Err(why) => failure(why),
        }
    });
    diff
}

async fn prepare_rehearsal(
    gateway: &std::sync::Arc<Gateway>,
    snapshot: &Snapshot,
    cache: Cache,
) -> Result<(), String> {
    let seconds = match cache {
        Cache::SlowToFill => 2.0,
        Cache::QuickToFill | Cache::Warm => 0.05,
    };
    Settings::update(&gateway.home.data, |settings| {
        settings.rehearsal_compile_seconds = seconds
    })
    .map_err(|error| error.to_string())?;
    if cache == Cache::Warm {
        let choice = Choice::new("rehearsal", Some("sample"));
        let prepared = snapshot.prepare(gateway, &choice, Job::Send).await?;
        let mut call = prepared.any_call();
        call.keep = false;
        gateway
            .send(&prepared.target, &call, &|_| {}, &CancellationToken::new())
            .await
            .map_err(|error| error.to_string())?;
    }
    Ok(())
}
