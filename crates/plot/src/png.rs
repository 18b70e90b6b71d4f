//! A drawing as PNG.

use png::{ColorType, Compression, Encoder, PixelDimensions, Unit};
use tiny_skia::{
    Color, FillRule, IntSize, LineJoin, Mask, Path, PathBuilder, Pixmap, PixmapPaint, Stroke, StrokeDash,
    Transform,
};
use ttf_parser::OutlineBuilder;

use crate::colour::Colour;
use crate::drawing::{Drawing, Element, Outline, Paint, Point, Rect};
use crate::font::Type;

const DOTS_PER_INCH: f64 = 300.0;
const MAX_SIDE: f64 = 8192.0;
const POINTS_PER_METRE: f64 = 72.0 / 0.0254;

impl Drawing {
    /// At 300 dots an inch, or fewer if a side would pass 8,192 pixels.
    pub fn png(&self) -> Vec<u8> {
        let style = &self.style;
        let scale = (DOTS_PER_INCH / 72.0).min(MAX_SIDE / style.width.max(style.height));
        let size = [style.width, style.height].map(|side| ((side * scale).round() as u32).max(1));
        let mut pixmap = Pixmap::new(size[0], size[1]).expect("each side is from 1 to MAX_SIDE");
        pixmap.fill(Color::WHITE);
        let to_pixels = Transform::from_scale(scale as f32, scale as f32);
        let mut painter = Painter { pixmap, to_pixels, font: style.font.at(style.font_size) };
        for shape in &self.shapes {
            painter.paint(shape, None);
        }
        let mut pixels = Vec::new();
        for opaque in painter.pixmap.data().chunks_exact(4) {
            pixels.extend_from_slice(&opaque[..3]);
        }
        encode(size, &pixels, Some((scale * POINTS_PER_METRE).round() as u32))
    }
}

/// `dots` are those in a metre.
pub(crate) fn encode([width, height]: [u32; 2], rgb: &[u8], dots: Option<u32>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, width, height);
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(Compression::Balanced);
    encoder.set_pixel_dims(dots.map(|dots| PixelDimensions { xppu: dots, yppu: dots, unit: Unit::Meter }));
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(rgb));
    written.expect("the pixels fill the image, and memory takes any write");
    bytes
}

struct Painter<'a> {
    pixmap: Pixmap,
    to_pixels: Transform,
    font: Type<'a>,
}

impl Painter<'_> {
    /// `None` if the shape is empty.
    fn paint(&mut self, shape: &Element, mask: Option<&Mask>) -> Option<()> {
        match *shape {
            Element::Path(ref outline, Paint::Fill { colour, opacity }) => {
                // A band between equal limits has no area, of which the library would warn.
                let has_area = |path: &Path| path.bounds().width().min(path.bounds().height()) > 1e-3;
                let path = path(outline).filter(has_area)?;
                self.pixmap.fill_path(&path, &ink(colour, opacity), FillRule::Winding, self.to_pixels, mask);
            }
            Element::Path(ref outline, Paint::Stroke { colour, width, dash }) => {
                let dash = dash.and_then(|[on, off]| StrokeDash::new(vec![on as f32, off as f32], 0.0));
                let stroke =
                    Stroke { width: width as f32, line_join: LineJoin::Round, dash, ..Stroke::default() };
                // Nor has a bar between equal limits any length.
                let path =
                    path(outline).filter(|path| path.bounds().width().max(path.bounds().height()) > 1e-3)?;
                self.pixmap.stroke_path(&path, &ink(colour, 1.0), &stroke, self.to_pixels, mask);
            }
            Element::Text { ref text, start, angle, colour, .. } => self.write(text, start, angle, colour),
            Element::Image { area, size, ref pixels } => self.stretch(area, size, pixels, mask)?,
            Element::Clipped(area, ref shapes) => {
                let mut mask = Mask::new(self.pixmap.width(), self.pixmap.height())?;
                mask.fill_path(&path(&area.outline())?, FillRule::Winding, false, self.to_pixels);
                for shape in shapes {
                    self.paint(shape, Some(&mask));
                }
            }
        }
        Some(())
    }

    fn write(&mut self, text: &str, [x, y]: Point, angle: f64, colour: Colour) {
        let mut pen = self.to_pixels.pre_translate(x as f32, y as f32).pre_rotate(-angle as f32);
        let scale = self.font.scale() as f32;
        for character in text.chars() {
            let mut glyph = Glyph(PathBuilder::new());
            self.font.face.outline_glyph(self.font.glyph(character), &mut glyph);
            if let Some(path) = glyph.0.finish() {
                let placed = pen.pre_scale(scale, -scale);
                self.pixmap.fill_path(&path, &ink(colour, 1.0), FillRule::Winding, placed, None);
            }
            pen = pen.pre_translate(self.font.advance(character) as f32, 0.0);
        }
    }

    fn stretch(&mut self, area: Rect, size: [u32; 2], rgb: &[u8], mask: Option<&Mask>) -> Option<()> {
        let [width, height] = size;
        let rgba = rgb.chunks_exact(3).flat_map(|pixel| [pixel[0], pixel[1], pixel[2], u8::MAX]).collect();
        let image = Pixmap::from_vec(rgba, IntSize::from_wh(width, height)?)?;
        let placed = (self.to_pixels.pre_translate(area.left as f32, area.top as f32))
            .pre_scale(area.width() as f32 / width as f32, area.height() as f32 / height as f32);
        self.pixmap.draw_pixmap(0, 0, image.as_ref(), &PixmapPaint::default(), placed, mask);
        Some(())
    }
}

fn ink(Colour([red, green, blue]): Colour, opacity: f64) -> tiny_skia::Paint<'static> {
    let mut paint = tiny_skia::Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0).round() as u8);
    paint
}

fn path(outline: &Outline) -> Option<Path> {
    let points = match *outline {
        Outline::Circle([x, y], radius) => {
            return PathBuilder::from_circle(x as f32, y as f32, radius as f32);
        }
        Outline::Open(ref points) | Outline::Closed(ref points) => points,
    };
    let (&[x, y], rest) = points.split_first()?;
    let mut builder = PathBuilder::new();
    builder.move_to(x as f32, y as f32);
    for &[x, y] in rest {
        builder.line_to(x as f32, y as f32);
    }
    if matches!(outline, Outline::Closed(_)) {
        builder.close();
    }
    builder.finish()
}

struct Glyph(PathBuilder);

impl OutlineBuilder for Glyph {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
