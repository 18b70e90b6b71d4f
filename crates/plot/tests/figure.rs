//! Figures in each format.

use std::io::Cursor;

use latentsweep_plot::{
    Axis, Colour, Figure, Font, HeatMap, LineStyle, Mark, Marker, Page, Ramp, Scale, Style,
};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

const HOSTILE: &str = "</text><script>\"&\u{0}";

fn small() -> Style {
    Style { width: 96.0, height: 72.0, font_size: 4.0, ..Style::default() }
}

fn every_mark(values: [f64; 4], colour: Colour) -> [Mark; 5] {
    let [a, b, c, d] = values;
    let (points, intervals) = (vec![[a, b], [c, d]], vec![[a, b, c], [d, c, a]]);
    [
        Mark::Line { points: points.clone(), colour, style: LineStyle::Dashed },
        Mark::Band { intervals, colour },
        Mark::Points { points, colour, marker: Marker::Above, size: 1.0, opacity: 1.0 },
        Mark::level(a, colour, LineStyle::Reference),
        Mark::Text { at: [c, d], text: "text".to_owned(), colour },
    ]
}

/// The mean column and row of the pixels that have this colour.
fn centre_of(colour: Colour, png: &[u8]) -> [usize; 2] {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().expect("a PNG");
    let mut pixels = vec![0; reader.output_buffer_size().expect("a small image")];
    let width = reader.next_frame(&mut pixels).expect("a frame").width as usize;
    let found: Vec<usize> =
        (0..).zip(pixels.chunks(3)).filter(|(_, pixel)| *pixel == colour.0).map(|(at, _)| at).collect();
    [found.iter().map(|at| at % width).sum::<usize>(), found.iter().map(|at| at / width).sum()]
        .map(|sum| sum / found.len())
}

#[test]
fn a_logarithmic_axis_spaces_ratios_evenly_and_infinity_is_on_top() {
    let mut figure = Figure::new(Axis::new(Scale::Log, "x"), Axis::linear("y").between(0.0, 2.0));
    for (index, point) in [[1.0, 0.0], [10.0, 1.0], [100.0, f64::INFINITY]].into_iter().enumerate() {
        let colour = Colour::series(index);
        figure.add("", [Mark::points(vec![point], colour, Marker::Circle, 2.0)]);
    }
    let png = figure.draw(&small()).png();
    let [first, middle, last] = [0, 1, 2].map(|index| centre_of(Colour::series(index), &png));
    assert!(first[0] < last[0] && first[1] > last[1]);
    assert!([0, 1].iter().all(|&axis| middle[axis].abs_diff(first[axis].midpoint(last[axis])) <= 1));
}

#[test]
fn heat_maps_of_any_size_start_at_the_origin() {
    for side in [4, 60] {
        let axis = || Axis::categories("", (0..side).map(|index| index.to_string()));
        let mut figure = Figure::new(axis(), axis());
        let is_corner = |index: usize| index % side < side / 2 && index / side < side / 2;
        let values = (0..side * side).map(|index| if is_corner(index) { f64::NAN } else { 1.0 }).collect();
        figure.heat_map = Some(HeatMap {
            columns: side,
            values,
            ramp: Ramp::Sequential,
            bar: Axis::linear("").between(0.0, 1.0),
        });
        let png = figure.draw(&small()).png();
        let [corner, rest] = [Colour::PALE, Ramp::Sequential.at(1.0)].map(|colour| centre_of(colour, &png));
        assert!(corner[0] + 50 < rest[0] && corner[1] > rest[1] + 50, "{corner:?} {rest:?}");
    }
}

#[test]
fn text_stays_text() {
    let mut figure = Figure::new(Axis::categories(HOSTILE, [HOSTILE.to_owned()]), Axis::linear(HOSTILE));
    figure.title = Some(HOSTILE.to_owned());
    figure.add(HOSTILE, [Mark::Text { at: [0.0, 0.0], text: HOSTILE.to_owned(), colour: Colour::INK }]);
    let drawing = figure.draw(&Style::default());
    let mut page = Page::new(HOSTILE);
    page.heading(HOSTILE);
    page.paragraph(HOSTILE);
    page.preformatted(HOSTILE);
    page.table(&[HOSTILE], [vec![HOSTILE.to_owned()]]);
    page.figure(&drawing, HOSTILE, &format!("javascript:{HOSTILE}"), "");
    for text in [drawing.svg(), String::from_utf8(page.into_files().pop().unwrap().1).unwrap()] {
        assert!(text.contains("&lt;/text&gt;&lt;script&gt;&quot;&amp;\u{fffd}"));
        assert!(!text.contains("<script") && !text.contains('\0') && !text.contains("\"javascript:"));
    }
}

#[test]
fn any_numbers_give_finite_coordinates() {
    let awkward =
        [0.0, -1.0, 1.0, 1.0 + 1e-15, 5e-324, 1e-95, 1e99, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for round in 0..300 {
        let values = [(); 4].map(|()| *awkward.choose(&mut random).unwrap());
        let axes = [
            Axis::linear("x"),
            Axis::new(Scale::Log, "x"),
            Axis::new(Scale::Log, "x").between(values[0], values[1]),
            Axis::categories("x", []),
        ];
        let [x, y] = [(); 2].map(|()| axes.choose(&mut random).unwrap().clone());
        let mut figure = Figure::new(x, y);
        figure.add("all", every_mark(values, Colour::GREY));
        let drawing = figure.draw(&small());
        let svg = drawing.svg();
        let (_, shapes) = svg.split_once("</style>").unwrap();
        assert!(!shapes.contains("NaN") && !shapes.contains("inf"), "{values:?}");
        if round % 60 == 0 {
            assert!(drawing.pdf().starts_with(b"%PDF") && drawing.png().starts_with(b"\x89PNG"));
        }
    }
}

#[test]
fn only_true_type_fonts_are_taken() {
    let font = include_bytes!("../src/fonts/FigureSerif.ttf");
    assert!(Font::from_true_type(font).is_ok());
    assert!(Font::from_true_type(&font[..200]).is_err() && Font::from_true_type(b"").is_err());
}

#[test]
fn an_axis_with_no_data_has_no_numbers() {
    let texts = |figure: &Figure| -> Vec<String> {
        let image = figure.draw(&Style::default()).svg();
        let lines = image.lines().filter_map(|line| line.strip_suffix("</text>")?.rsplit('>').next());
        lines.map(str::to_owned).collect()
    };
    let mut figure = Figure::new(Axis::linear("x"), Axis::new(Scale::Log, "y"));
    figure.note = Some("Nothing yet".into());
    assert_eq!(texts(&figure), ["x", "y", "Nothing yet"]);

    let bar = Axis::new(Scale::Log, "colour");
    figure.heat_map = Some(HeatMap { columns: 1, values: vec![f64::NAN], ramp: Ramp::Sequential, bar });
    assert_eq!(texts(&figure), ["x", "y", "Nothing yet"]);
}
