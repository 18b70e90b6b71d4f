//! Finds room for the title, the legend, the axes and the colour bar, and draws the marks in what is left.

use crate::axis::{Frame, Ruler};
use crate::colour::Colour;
use crate::drawing::{Anchor, Drawing, Element, Outline, Point, Rect};
use crate::figure::Figure;
use crate::font::Type;
use crate::heat_map::HeatMap;
use crate::legend::legend;
use crate::mark::Mark;
use crate::style::Style;

// Lengths are in ems.
const MARGIN: f64 = 0.6;
const TICK: f64 = 0.35;
/// From an axis to the labels of its ticks.
const TICK_ROOM: f64 = 0.65;
/// From those to the far side of the axis's label.
const LABEL_ROOM: f64 = 1.5;
const BAR_GAP: f64 = 1.0;
const BAR_WIDTH: f64 = 1.0;
const SLANT_DEGREES: f64 = 45.0;

type Ticks = Vec<(f64, String)>;

impl Figure {
    pub fn draw(&self, style: &Style) -> Drawing {
        let text = style.font.at(style.font_size);
        let em = text.size;
        let extent: Vec<Point> = self.marks().flat_map(Mark::extent).collect();
        let x = self.x.fitted(extent.iter().map(|point| point[0]));
        let y = self.y.fitted(extent.iter().map(|point| point[1]));
        let mut canvas = Canvas { text: &text, shapes: Vec::new() };

        let upright_count = ((style.height / (5.0 * em)) as usize).clamp(3, 8);
        let y_ticks = canvas.shortened(y.ticks(upright_count), style.width / 4.0);
        let coloured = self.heat_map.as_ref().filter(|map| !map.ruler().is_blank);
        let bar = coloured.map(|map| (map, map.ruler().ticks(upright_count)));
        let left = MARGIN * em + canvas.upright_room(&y, &y_ticks);
        let x_ticks = x.ticks((((style.width - left) / (6.0 * em)) as usize).clamp(3, 8));
        let x_ticks = canvas.shortened(x_ticks, style.height / 3.0);
        let beside = match &bar {
            Some((map, ticks)) => (BAR_GAP + BAR_WIDTH) * em + canvas.upright_room(&map.ruler(), ticks),
            None => canvas.overhang(&x_ticks, style.width - left),
        };
        let width = (style.width - MARGIN * em - beside - left).max(em);

        let top = canvas.heading(self, left, style);
        let is_slanted =
            self.x.scale.is_none() && stride(&x_ticks, width, canvas.widest(&x_ticks) + 0.6 * em) > 1;
        let tick_height = match x_ticks.len() {
            0 => 0.0,
            _ if is_slanted => TICK_ROOM * em + 0.71 * (canvas.widest(&x_ticks) + em),
            _ => (TICK_ROOM + 0.9) * em,
        };
        let height = (style.height - MARGIN * em - label_room(&x, em) - tick_height - top).max(em);
        // A square is centred, unless it must line up with a heading.
        let is_centred = self.square && canvas.shapes.is_empty();
        let left = if is_centred { left + (width - height).max(0.0) / 2.0 } else { left };
        let [width, height] = if self.square { [width.min(height); 2] } else { [width, height] };
        let frame = Frame { area: Rect { left, top, right: left + width, bottom: top + height }, x, y };

        let y_ticks = thinned(y_ticks, height, 1.1 * em);
        let needed = if is_slanted { 1.5 * em } else { canvas.widest(&x_ticks) + 0.6 * em };
        let x_ticks = thinned(x_ticks, width, needed);
        match &self.heat_map {
            Some(map) => canvas.heat_map(map, &frame),
            None => canvas.grid(&frame, &y_ticks),
        }
        if let Some((map, ticks)) = bar {
            canvas.colour_bar(map, &frame, thinned(ticks, height, 1.1 * em));
        }
        canvas.bottom_axis(&frame, x_ticks, is_slanted, tick_height);
        canvas.upright_axis(&frame.y, y_ticks, frame.area, -1.0);
        canvas.shapes.extend(self.marks().flat_map(|mark| mark.shapes(&frame, &text)));
        if let Some(note) = &self.note {
            canvas.write(text.fit(note, width), [frame.across(0.5), frame.up(0.5)], Anchor::Middle, 0.0);
        }

        let description = self.title.clone().unwrap_or(format!("{} against {}", self.y.label, self.x.label));
        Drawing { style: style.clone(), description, shapes: canvas.shapes }
    }
}

fn label_room(ruler: &Ruler, em: f64) -> f64 {
    if ruler.axis.label.is_empty() { 0.0 } else { LABEL_ROOM * em }
}

/// Every how many-th tick can keep its label, if each needs so much of the axis's `length`.
fn stride(ticks: &Ticks, length: f64, needed: f64) -> usize {
    let fits = |&stride: &usize| {
        let kept = || ticks.iter().step_by(stride).map(|(share, _)| share * length);
        kept().zip(kept().skip(1)).all(|(one, next)| (next - one).abs() >= needed)
    };
    (1..ticks.len()).find(fits).unwrap_or(ticks.len().max(1))
}

fn thinned(ticks: Ticks, length: f64, needed: f64) -> Ticks {
    let stride = stride(&ticks, length, needed);
    ticks.into_iter().step_by(stride).collect()
}

struct Canvas<'a> {
    text: &'a Type<'a>,
    shapes: Vec<Element>,
}

impl Canvas<'_> {
    fn shortened(&self, ticks: Ticks, room: f64) -> Ticks {
        ticks.into_iter().map(|(share, label)| (share, self.text.fit(&label, room))).collect()
    }

    fn widest(&self, ticks: &Ticks) -> f64 {
        ticks.iter().map(|(_, label)| self.text.width(label)).fold(0.0, f64::max)
    }

    /// How far labels would stick out to the right of an axis of this length.
    fn overhang(&self, ticks: &Ticks, length: f64) -> f64 {
        let beyond = |(share, label): &(f64, String)| self.text.width(label) / 2.0 - (1.0 - share) * length;
        ticks.iter().map(beyond).fold(0.0, f64::max)
    }

    fn upright_room(&self, ruler: &Ruler, ticks: &Ticks) -> f64 {
        let for_ticks = if ticks.is_empty() { 0.0 } else { TICK_ROOM * self.text.size + self.widest(ticks) };
        for_ticks + label_room(ruler, self.text.size)
    }

    fn write(&mut self, words: String, at: Point, anchor: Anchor, angle: f64) {
        if !words.is_empty() {
            self.shapes.push(self.text.set(words, at, anchor, angle, Colour::INK));
        }
    }

    fn line(&mut self, from: Point, to: Point, colour: Colour) {
        self.shapes.push(self.text.rule(Outline::Open(vec![from, to]), colour));
    }

    /// Draws the title and the legend, and returns where the plot may start.
    fn heading(&mut self, figure: &Figure, left: f64, style: &Style) -> f64 {
        let em = self.text.size;
        let room = style.width - MARGIN * em - left;
        let mut top = MARGIN * em;
        if let Some(title) = &figure.title {
            self.write(self.text.fit(title, room), [left, top + 0.5 * em], Anchor::Start, 0.0);
            top += 1.4 * em;
        }
        let (shapes, height) = legend(&figure.series, [left, top], [room, style.height / 3.0], self.text);
        self.shapes.extend(shapes);
        top + height + if height > 0.0 { 0.9 * em } else { 0.4 * em }
    }

    fn grid(&mut self, frame: &Frame, y_ticks: &Ticks) {
        for &(share, _) in y_ticks {
            self.line([frame.area.left, frame.up(share)], [frame.area.right, frame.up(share)], Colour::PALE);
        }
    }

    fn heat_map(&mut self, map: &HeatMap, frame: &Frame) {
        let border = self.text.rule(frame.area.outline(), Colour::INK);
        self.shapes.extend([Element::Clipped(frame.area, map.cells(frame)), border]);
    }

    fn colour_bar(&mut self, map: &HeatMap, frame: &Frame, ticks: Ticks) {
        let left = frame.area.right + BAR_GAP * self.text.size;
        let bar = Rect { left, right: left + BAR_WIDTH * self.text.size, ..frame.area };
        self.shapes.extend([map.gradient(bar), self.text.rule(bar.outline(), Colour::INK)]);
        self.upright_axis(&map.ruler(), ticks, bar, 1.0);
    }

    fn bottom_axis(&mut self, frame: &Frame, ticks: Ticks, is_slanted: bool, tick_height: f64) {
        let (em, Rect { left, right, bottom, .. }) = (self.text.size, frame.area);
        self.line([left, bottom], [right, bottom], Colour::INK);
        for x in frame.x.minor_ticks().into_iter().map(|share| frame.across(share)) {
            self.line([x, bottom], [x, bottom + 0.55 * TICK * em], Colour::INK);
        }
        let (anchor, angle, drop) =
            if is_slanted { (Anchor::End, SLANT_DEGREES, 0.15) } else { (Anchor::Middle, 0.0, 0.45) };
        for (share, label) in ticks {
            let x = frame.across(share);
            self.line([x, bottom], [x, bottom + TICK * em], Colour::INK);
            self.write(label, [x, bottom + (TICK_ROOM + drop) * em], anchor, angle);
        }
        let label = self.text.fit(&frame.x.axis.label, right - left + 2.0 * MARGIN * em);
        let at = [left.midpoint(right), bottom + tick_height + (LABEL_ROOM - 0.5) * em];
        self.write(label, at, Anchor::Middle, 0.0);
    }

    /// On the left of `area` if `outward` is -1, and on its right if it is 1.
    fn upright_axis(&mut self, ruler: &Ruler, ticks: Ticks, area: Rect, outward: f64) {
        let em = self.text.size;
        let (x, anchor) = if outward < 0.0 { (area.left, Anchor::End) } else { (area.right, Anchor::Start) };
        let y = |share: f64| area.bottom - share * area.height();
        let label_x = x + outward * (self.upright_room(ruler, &ticks) - 0.5 * em);
        self.line([x, area.top], [x, area.bottom], Colour::INK);
        for share in ruler.minor_ticks() {
            self.line([x, y(share)], [x + outward * 0.55 * TICK * em, y(share)], Colour::INK);
        }
        for (share, label) in ticks {
            self.line([x, y(share)], [x + outward * TICK * em, y(share)], Colour::INK);
            self.write(label, [x + outward * TICK_ROOM * em, y(share)], anchor, 0.0);
        }
        let label = self.text.fit(&ruler.axis.label, area.height() + 2.0 * em);
        self.write(label, [label_x, y(0.5)], Anchor::Middle, 90.0);
    }
}
