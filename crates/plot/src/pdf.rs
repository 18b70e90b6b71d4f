//! A drawing as PDF.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Ref, Str};

use crate::drawing::{Drawing, Element, Outline, Paint, Point, Rect};
use crate::font::{Font, Type};

const FONT: Name = Name(b"Figure");
const GLYPH_ORDER: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// How far, in radii, the control points of a quarter circle lie from its ends.
const QUARTER_CIRCLE: f64 = 0.552_284_75;

impl Drawing {
    /// One page of vectors, with the font embedded.
    pub fn pdf(&self) -> Vec<u8> {
        let style = &self.style;
        let mut writer = Writer {
            pdf: Pdf::new(),
            next: Ref::new(1),
            content: Content::new(),
            font: style.font.at(style.font_size),
            glyphs: BTreeMap::new(),
            opacities: BTreeSet::new(),
            images: Vec::new(),
        };
        // PDF measures from the bottom.
        writer.content.transform([1.0, 0.0, 0.0, -1.0, 0.0, style.height as f32]);
        writer.content.set_line_join(LineJoinStyle::RoundJoin);
        for shape in &self.shapes {
            writer.paint(shape);
        }
        let font = writer.embed(&style.font);

        let Writer { mut pdf, mut next, content, opacities, images, .. } = writer;
        let [catalog, tree, sheet, contents] = [(); 4].map(|()| next.bump());
        pdf.catalog(catalog).pages(tree);
        pdf.pages(tree).kids([sheet]).count(1);
        pdf.stream(contents, &deflate(&content.finish())).filter(Filter::FlateDecode);
        let mut page = pdf.page(sheet);
        page.parent(tree).contents(contents);
        page.media_box(pdf_writer::Rect::new(0.0, 0.0, style.width as f32, style.height as f32));
        let mut resources = page.resources();
        resources.fonts().pair(FONT, font);
        resources.x_objects().pairs(images.iter().map(|(name, id)| (Name(name.as_bytes()), id)));
        let mut states = resources.ext_g_states();
        for percent in opacities {
            let state = states.insert(Name(opacity_name(percent).as_bytes()));
            state.dict().pair(Name(b"ca"), f32::from(percent) / 100.0);
        }
        states.finish();
        resources.finish();
        page.finish();
        pdf.finish()
    }
}

struct Writer<'a> {
    pdf: Pdf,
    next: Ref,
    content: Content,
    font: Type<'a>,
    glyphs: BTreeMap<u16, char>,
    /// In per cent.
    opacities: BTreeSet<u8>,
    images: Vec<(String, Ref)>,
}

impl Writer<'_> {
    fn paint(&mut self, shape: &Element) {
        self.content.save_state();
        match *shape {
            Element::Path(ref outline, Paint::Fill { colour, opacity }) => {
                let ([red, green, blue], percent) = (colour.shares(), (opacity * 100.0).round() as u8);
                self.opacities.insert(percent);
                self.content
                    .set_parameters(Name(opacity_name(percent).as_bytes()))
                    .set_fill_rgb(red, green, blue);
                self.trace(outline).fill_nonzero();
            }
            Element::Path(ref outline, Paint::Stroke { colour, width, dash }) => {
                let [red, green, blue] = colour.shares();
                self.content.set_stroke_rgb(red, green, blue).set_line_width(width as f32);
                self.content.set_dash_pattern(dash.into_iter().flatten().map(|length| length as f32), 0.0);
                self.trace(outline).stroke();
            }
            Element::Text { ref text, start, angle, colour, .. } => {
                let [red, green, blue] = colour.shares();
                self.content.set_fill_rgb(red, green, blue);
                self.write(text, start, angle);
            }
            Element::Image { area, size, ref pixels } => self.stretch(area, size, pixels),
            Element::Clipped(area, ref shapes) => {
                self.trace(&area.outline()).clip_nonzero().end_path();
                for shape in shapes {
                    self.paint(shape);
                }
            }
        }
        self.content.restore_state();
    }

    fn trace(&mut self, outline: &Outline) -> &mut Content {
        let short = |point: Point| point.map(|length| (length * 100.0).round() as f32 / 100.0);
        match *outline {
            Outline::Open(ref points) | Outline::Closed(ref points) => {
                for (index, [x, y]) in points.iter().copied().map(short).enumerate() {
                    if index == 0 {
                        self.content.move_to(x, y)
                    } else {
                        self.content.line_to(x, y)
                    };
                }
            }
            Outline::Circle([x, y], radius) => {
                let [start_x, start_y] = short([x + radius, y]);
                self.content.move_to(start_x, start_y);
                for [cos, sin] in [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]] {
                    let turned = |[u, v]: Point| {
                        short([x + radius * (u * cos - v * sin), y + radius * (u * sin + v * cos)])
                    };
                    let [[x1, y1], [x2, y2], [x3, y3]] =
                        [[1.0, QUARTER_CIRCLE], [QUARTER_CIRCLE, 1.0], [0.0, 1.0]].map(turned);
                    self.content.cubic_to(x1, y1, x2, y2, x3, y3);
                }
            }
        }
        if matches!(outline, Outline::Open(_)) { &mut self.content } else { self.content.close_path() }
    }

    fn write(&mut self, text: &str, [x, y]: Point, angle: f64) {
        let mut codes = Vec::new();
        for character in text.chars() {
            let glyph = self.font.glyph(character).0;
            self.glyphs.insert(glyph, if glyph == 0 { char::REPLACEMENT_CHARACTER } else { character });
            codes.extend(glyph.to_be_bytes());
        }
        let (sin, cos) = libm::sincos(angle.to_radians());
        let matrix = [cos, -sin, -sin, -cos, x, y].map(|entry| (entry * 1e4).round() as f32 / 1e4);
        self.content.begin_text().set_font(FONT, self.font.size as f32).set_text_matrix(matrix);
        self.content.show(Str(&codes)).end_text();
    }

    fn stretch(&mut self, area: Rect, [width, height]: [u32; 2], rgb: &[u8]) {
        let (id, samples) = (self.next.bump(), deflate(rgb));
        let mut image = self.pdf.image_xobject(id, &samples);
        image.filter(Filter::FlateDecode);
        image.width(width as i32).height(height as i32).bits_per_component(8).color_space().device_rgb();
        let name = format!("Image{}", id.get());
        let matrix =
            [area.width(), 0.0, 0.0, -area.height(), area.left, area.bottom].map(|entry| entry as f32);
        self.content.transform(matrix).x_object(Name(name.as_bytes()));
        self.images.push((name, id));
    }

    /// Text is written as glyph numbers, and a table leads back from them so that it can be searched and copied.
    fn embed(&mut self, font: &Font) -> Ref {
        let [id, descendant, descriptor, file, to_unicode] = [(); 5].map(|()| self.next.bump());
        let metrics = font.at(1000.0);
        let scaled = |units: i16| (f64::from(units) * metrics.scale()) as f32;
        (self.pdf.type0_font(id).base_font(FONT).encoding_predefined(Name(b"Identity-H")))
            .descendant_font(descendant)
            .to_unicode(to_unicode);

        let mut glyphs = self.pdf.cid_font(descendant);
        glyphs
            .subtype(CidFontType::Type2)
            .base_font(FONT)
            .system_info(GLYPH_ORDER)
            .font_descriptor(descriptor);
        glyphs.cid_to_gid_map_predefined(Name(b"Identity"));
        let (mut widths, mut characters) = (glyphs.widths(), UnicodeCmap::new(Name(b"Custom"), GLYPH_ORDER));
        for (&glyph, &character) in &self.glyphs {
            widths.consecutive(glyph, [metrics.advance(character) as f32]);
            characters.pair(glyph, character);
        }
        widths.finish();
        glyphs.finish();
        self.pdf.cmap(to_unicode, &characters.finish());

        let (face, bounds) = (&metrics.face, metrics.face.global_bounding_box());
        let [x1, y1, x2, y2] = [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(scaled);
        (self.pdf.font_descriptor(descriptor).name(FONT).flags(FontFlags::SYMBOLIC))
            .bbox(pdf_writer::Rect::new(x1, y1, x2, y2))
            .italic_angle(0.0)
            .ascent(scaled(face.ascender()))
            .descent(scaled(face.descender()))
            .cap_height(scaled(face.capital_height().unwrap_or(face.ascender())))
            .stem_v(80.0)
            .font_file2(file);
        let length = font.bytes.len() as i32;
        self.pdf
            .stream(file, &deflate(&font.bytes))
            .filter(Filter::FlateDecode)
            .pair(Name(b"Length1"), length);
        id
    }
}

fn opacity_name(percent: u8) -> String {
    format!("Opacity{percent}")
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes any write")
}
