//! Every colour and font, named by role. No other file has a colour literal.

use std::sync::Arc;

use eframe::egui::{
    self, Color32, CornerRadius, FontData, FontFamily, FontId, Stroke, TextStyle, Theme, vec2,
};

use crate::ui::tone::Tone;

pub struct Tokens {
    pub canvas: Color32,
    pub surface: Color32,
    pub raised: Color32,
    pub selected: Color32,
    pub well: Color32,
    pub line: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    pub violet: Color32,
    pub good: Color32,
    pub warn: Color32,
    pub bad: Color32,
    pub json_key: Color32,
    pub json_string: Color32,
    pub json_literal: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Tokens = Tokens {
    canvas: rgb(0x111318),
    surface: rgb(0x161920),
    raised: rgb(0x1b1e27),
    selected: rgb(0x282c39),
    well: rgb(0x0d0f13),
    line: rgb(0x2b2f3b),
    text: rgb(0xe2e5ec),
    muted: rgb(0x939aab),
    faint: rgb(0x626979),
    accent: rgb(0x4c7dff),
    on_accent: rgb(0xffffff),
    violet: rgb(0xb08cff),
    good: rgb(0x6edc9a),
    warn: rgb(0xf2c05c),
    bad: rgb(0xff8585),
    json_key: rgb(0x8fb8ff),
    json_string: rgb(0x9fe0a8),
    json_literal: rgb(0xffb470),
};

const LIGHT: Tokens = Tokens {
    canvas: rgb(0xfcfcfd),
    surface: rgb(0xf4f5f8),
    raised: rgb(0xeff1f5),
    selected: rgb(0xe1e5ee),
    well: rgb(0xffffff),
    line: rgb(0xd8dce5),
    text: rgb(0x1b1f29),
    muted: rgb(0x5c6475),
    faint: rgb(0x9299a8),
    accent: rgb(0x2f63f0),
    on_accent: rgb(0xffffff),
    violet: rgb(0x7c4ddb),
    good: rgb(0x14753f),
    warn: rgb(0x946000),
    bad: rgb(0xc62f35),
    json_key: rgb(0x1f55c8),
    json_string: rgb(0x1a7a3c),
    json_literal: rgb(0xb4530a),
};

pub const RADIUS: u8 = 5;

pub fn tokens(ui: &egui::Ui) -> &'static Tokens {
    if ui.visuals().dark_mode {
        &DARK
    } else {
        &LIGHT
    }
}

impl Tokens {
    pub fn of(&self, tone: Tone) -> Color32 {
        match tone {
            Tone::Good => self.good,
            Tone::Warn => self.warn,
            Tone::Bad => self.bad,
            Tone::Accent => self.json_key,
            Tone::Quiet => self.muted,
        }
    }
}

impl Tone {
    pub fn color(self, ui: &egui::Ui) -> Color32 {
        tokens(ui).of(self)
    }

    /// A background for text of this tone.
    pub fn wash(self, ui: &egui::Ui) -> Color32 {
        tokens(ui).canvas.lerp_to_gamma(self.color(ui), 0.13)
    }
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("strong".into()))
}

pub fn code() -> FontId {
    FontId::monospace(12.5)
}

pub(super) fn install(ctx: &egui::Context) {
    let mut fonts = egui::FontDefinitions::default();
    let faces: [(&str, &'static [u8]); 4] = [
        (
            "text",
            include_bytes!("../../../assets/fonts/Inter-Regular.otf"),
        ),
        (
            "strong",
            include_bytes!("../../../assets/fonts/Inter-SemiBold.otf"),
        ),
        (
            "code",
            include_bytes!("../../../assets/fonts/JetBrainsMono-Regular.ttf"),
        ),
        ("icons", lucide_icons::LUCIDE_FONT_BYTES),
    ];
    fonts.font_data.extend(
        faces.map(|(name, bytes)| (name.to_owned(), Arc::new(FontData::from_static(bytes)))),
    );
    // The icons sit higher than the text's middle.
    if let Some(icons) = fonts.font_data.get_mut("icons") {
        Arc::make_mut(icons).tweak.y_offset_factor = 0.1;
    }
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (family, face) in [
        (FontFamily::Proportional, "text"),
        (strong(0.0).family, "strong"),
        (FontFamily::Monospace, "code"),
    ] {
        let ours = [face, "icons", "text"].map(str::to_owned);
        fonts
            .families
            .insert(family, ours.into_iter().chain(fallbacks.clone()).collect());
    }
    ctx.set_fonts(fonts);
    for (theme, tokens) in [(Theme::Dark, &DARK), (Theme::Light, &LIGHT)] {
        ctx.style_mut_of(theme, |style| apply(style, tokens));
    }
}

fn apply(style: &mut egui::Style, tokens: &Tokens) {
    style.text_styles.extend([
        (TextStyle::Body, FontId::proportional(13.0)),
        (TextStyle::Button, FontId::proportional(13.0)),
        (TextStyle::Small, FontId::proportional(11.5)),
        (TextStyle::Heading, strong(16.0)),
        (TextStyle::Monospace, code()),
    ]);
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(8.0, 6.0);
    spacing.button_padding = vec2(10.0, 6.0);
    spacing.interact_size = vec2(24.0, 20.0);
    spacing.window_margin = 18.into();
    (
        spacing.icon_width,
        spacing.icon_width_inner,
        spacing.icon_spacing,
    ) = (17.0, 9.0, 6.0);
    spacing.menu_margin = 6.into();
    spacing.combo_height = 460.0;
    spacing.tooltip_width = 380.0;
    let visuals = &mut style.visuals;
    visuals.panel_fill = tokens.canvas;
    visuals.window_fill = tokens.surface;
    visuals.window_stroke = Stroke::new(1.0, tokens.line);
    visuals.window_corner_radius = CornerRadius::same(10);
    visuals.extreme_bg_color = tokens.well;
    visuals.faint_bg_color = tokens.raised;
    visuals.weak_text_color = Some(tokens.faint);
    visuals.hyperlink_color = tokens.json_key;
    visuals.selection.bg_fill = tokens.canvas.lerp_to_gamma(tokens.accent, 0.33);
    visuals.selection.stroke = Stroke::new(1.0, tokens.text);
    // A blinking cursor would draw frames for ever.
    visuals.text_cursor.blink = false;
    visuals.text_cursor.stroke = Stroke::new(1.5, tokens.accent);
    let widgets = &mut visuals.widgets;
    let states = [
        (&mut widgets.noninteractive, tokens.canvas, tokens.line),
        (&mut widgets.inactive, tokens.raised, tokens.line),
        (&mut widgets.hovered, tokens.selected, tokens.faint),
        (&mut widgets.active, tokens.selected, tokens.accent),
        (&mut widgets.open, tokens.selected, tokens.faint),
    ];
    for (state, fill, border) in states {
        (state.bg_fill, state.weak_bg_fill) = (fill, fill);
        state.bg_stroke = Stroke::new(1.0, border);
        state.fg_stroke = Stroke::new(1.2, tokens.text);
        state.corner_radius = CornerRadius::same(RADIUS);
        state.expansion = 0.0;
    }
}
