//! What the tour says and shows. Each step makes one point.

use crate::ui::state::input::InputSource;
use crate::ui::state::layout::Spot;
use crate::workspace::{Draft, Mode};

pub struct Step {
    pub title: &'static str,
    pub text: &'static str,
    pub spot: Spot,
    pub scene: Scene,
}

pub struct Scene {
    pub example: &'static str,
    /// Rehearsal's model, whose name chooses how the call ends.
    pub model: &'static str,
    pub text: Text,
    pub input: InputSource,
    pub adjust: fn(&mut Draft),
    pub cache: Cache,
    pub show: Show,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Text {
    AsWritten,
    Fixed,
    FixedWithDiff,
}

/// Rehearsal's grammar cache when the step begins.
#[derive(Clone, Copy, PartialEq)]
pub enum Cache {
    QuickToFill,
    SlowToFill,
    Warm,
}

#[derive(Clone, Copy)]
pub enum Show {
    Answer,
    Weight,
    Cases,
    Matrix,
}

const fn scene(example: &'static str) -> Scene {
    Scene {
        example,
        model: "sample",
        text: Text::AsWritten,
        input: InputSource::Own,
        adjust: |_| {},
        cache: Cache::QuickToFill,
        show: Show::Answer,
    }
}

const fn fixed(example: &'static str) -> Scene {
    Scene {
        text: Text::Fixed,
        ..scene(example)
    }
}

pub const STEPS: [Step; 11] = [
    Step {
        title: "A valid answer",
        text: "The schema goes to the provider with the input, and the answer is checked against it here. \
               This tour is simulated: it touches none of your files, history or money.",
        spot: Spot::Answer,
        scene: scene("weather_reading"),
    },
    Step {
        title: "A new schema times out",
        text: "The provider compiles a new schema inside your first call. Here that takes 2 s and the \
               time budget is 1 s, so you get a 502. The schema is not broken.",
        spot: Spot::Verdict,
        scene: Scene {
            adjust: |draft| draft.time_budget_seconds = Some(1.0),
            cache: Cache::SlowToFill,
            ..scene("bug_report")
        },
    },
    Step {
        title: "The retry is warm",
        text: "The compile carried on after the timeout, and is now cached for 24 hours. That is why \
               you warm a schema before you ship it, which the Warm-up screen does for you.",
        spot: Spot::Figures,
        scene: Scene {
            adjust: |draft| draft.time_budget_seconds = Some(1.0),
            cache: Cache::Warm,
            ..scene("bug_report")
        },
    },
    Step {
        title: "A rejected keyword",
        text: "Each provider takes its own subset of JSON Schema. Bedrock refuses minimum and maximum, \
               and the problem list said so before anything was sent.",
        spot: Spot::Problems,
        scene: scene("support_ticket"),
    },
    Step {
        title: "Its fix",
        text: "One click turns the range into an enum, which means the same and works everywhere. \
               Every fix shows its diff first. Now the same request gets its answer.",
        spot: Spot::Verdict,
        scene: Scene {
            text: Text::FixedWithDiff,
            ..scene("support_ticket")
        },
    },
    Step {
        title: "Valid, and still wrong",
        text: "A rule says what no schema can: priority 3 needs a human. This answer fits the schema \
               and breaks that rule.",
        spot: Spot::Verdict,
        scene: Scene {
            input: InputSource::Case(4),
            ..fixed("support_ticket")
        },
    },
    Step {
        title: "Cases catch that every time",
        text: "Each case is an input with the values that you expect. Run them after any change to \
               the schema, the prompt or the model, here or in CI.",
        spot: Spot::Results,
        scene: Scene {
            show: Show::Cases,
            ..fixed("support_ticket")
        },
    },
    Step {
        title: "json_object is refused",
        text: "This provider has no JSON mode without a schema. Imitating one would change your prompt \
               behind your back, so the gateway answers 400 before anything is held or sent.",
        spot: Spot::Verdict,
        scene: Scene {
            adjust: |draft| draft.format = Mode::JsonObject,
            ..scene("weather_reading")
        },
    },
    Step {
        title: "A stop that is not valid",
        text: "The provider stopped with malformed_model_output, which OpenAI has no word for, so \
               finish_reason says stop. Always parse and validate the answer yourself.",
        spot: Spot::Verdict,
        scene: Scene {
            model: "malformed",
            ..scene("weather_reading")
        },
    },
    Step {
        title: "What a route really does",
        text: "A 200 does not prove that a route enforces your schema. The Matrix runs eight checks \
               made from it, and asks the model to break each of its keywords.",
        spot: Spot::Results,
        scene: Scene {
            show: Show::Matrix,
            ..fixed("support_ticket")
        },
    },
    Step {
        title: "What a schema costs",
        text: "A schema is input, paid for on every call. Weight shows which fields and descriptions \
               cost the tokens, and what that comes to per 1,000 calls.",
        spot: Spot::Weight,
        scene: Scene {
            show: Show::Weight,
            ..scene("bug_report")
        },
    },
];
