//! Pictures of the main screens. They need a graphics adapter, so `.ci/run` asks for them by name.
//! `UPDATE_SNAPSHOTS=true cargo test -- --ignored pictures` rewrites them.

use egui_kittest::{Harness, SnapshotOptions};

use super::Window;
use crate::support::Sandbox;

#[test]
#[ignore = "needs a graphics adapter"]
fn the_main_screens_look_as_they_did() {
    let options = SnapshotOptions::new().threshold(2.0).max_failed_pixels(400);
    let sandbox = Sandbox::new();
    let mut window = Window::with(Harness::builder().wgpu(), &sandbox, None);
    let picture = |window: &mut Window, name: &str| {
        window.harness.remove_cursor();
        window.settle().harness.snapshot_options(name, &options);
    };
    picture(window.click("support_ticket"), "playground");
    for screen in ["Warm-up", "Evaluate", "Matrix", "History"] {
        picture(window.click(screen), &screen.to_lowercase());
    }
    picture(
        window
            .click("Playground")
            .click("Fields")
            .click("Switch dark and light"),
        "fields-light",
    );
}
