//! The figures and props that stand in a scene.

use super::canvas::{Canvas, Color, Point};

/// A figure or a prop.
#[derive(Clone, Copy)]
pub enum Actor {
    /// The lighthouse keeper, who carries a lantern and wears a coat of this colour.
    Keeper { coat: Color },
    /// A sitting fox.
    Fox,
    /// The lighthouse, which casts beams if it is lit.
    Lighthouse { lit: bool },
    /// A sailing boat.
    Boat,
    /// The silhouette of a pine, in this colour.
    Pine(Color),
}

const INK: Color = 0x1d1a2b;
const CREAM: Color = 0xfbefdc;
const LAMP: Color = 0xffe29a;
const RUST: Color = 0xe2762d;
const RED: Color = 0xc8402f;

/// Draws in an actor's own measure: (0, 0) is at its feet and (0, -100) at its top.
struct Pen<'a> {
    canvas: &'a mut Canvas,
    feet: Point,
    scale: f32,
}

impl Actor {
    /// Paints the actor standing at `feet`, `height` units tall.
    pub fn draw(self, canvas: &mut Canvas, feet: Point, height: f32) {
        let mut pen = Pen {
            canvas,
            feet,
            scale: height / 100.0,
        };
        match self {
            Self::Keeper { coat } => pen.keeper(coat),
            Self::Fox => pen.fox(),
            Self::Lighthouse { lit } => pen.lighthouse(lit),
            Self::Boat => pen.boat(),
            Self::Pine(color) => pen.pine(color),
        }
    }
}

impl Pen<'_> {
    fn keeper(&mut self, coat: Color) {
        self.polygon(&[(-9, -26), (-3, -26), (-3, 0), (-10, 0)], INK);
        self.polygon(&[(3, -26), (9, -26), (10, 0), (3, 0)], INK);
        self.ellipse((0, -84), (14, 15), 0x35222a);
        self.polygon(&[(-9, -72), (9, -72), (20, -22), (-20, -22)], coat);
        self.polygon(&[(7, -71), (30, -53), (27, -48), (7, -59)], coat);
        self.polygon(&[(-26, -73), (-5, -73), (-5, -68), (-29, -65)], 0xf2c14e);
        self.ellipse((0, -71), (11, 4), 0xf2c14e);
        self.ellipse((1, -83), (10, 10), 0xf6cfae);
        self.ellipse((-1, -92), (11, 6), 0x35222a);
        for (x, y) in [(-2, -83), (6, -83), (1, -58), (1, -49), (1, -40)] {
            self.ellipse((x, y), (1, 1), INK);
        }
        self.glow((30, -39), (42, 42), 0.75);
        self.polygon(&[(29, -50), (31, -50), (35, -44), (25, -44)], INK);
        self.polygon(&[(26, -44), (34, -44), (34, -34), (26, -34)], 0xfff6d0);
        self.polygon(&[(25, -34), (35, -34), (35, -32), (25, -32)], INK);
    }

    fn fox(&mut self) {
        self.ellipse((34, -13), (36, 13), 0xcf6424);
        self.polygon(&[(56, -23), (82, -20), (62, -5), (50, -14)], CREAM);
        self.polygon(
            &[
                (-11, -58),
                (11, -58),
                (27, -14),
                (22, 0),
                (-22, 0),
                (-23, -14),
            ],
            RUST,
        );
        self.polygon(&[(-11, -54), (11, -54), (0, -16)], CREAM);
        self.polygon(&[(-25, -100), (-5, -80), (-24, -68)], 0xa8481c);
        self.polygon(&[(25, -100), (24, -68), (5, -80)], 0xa8481c);
        self.polygon(
            &[(-28, -66), (28, -66), (16, -52), (0, -46), (-16, -52)],
            CREAM,
        );
        self.polygon(
            &[(-14, -83), (14, -83), (28, -66), (0, -57), (-28, -66)],
            RUST,
        );
        self.polygon(&[(-9, -66), (9, -66), (0, -47)], RUST);
        for spot in [(-11, -68), (11, -68), (0, -49)] {
            self.ellipse(spot, (3, 3), INK);
        }
    }

    fn lighthouse(&mut self, lit: bool) {
        if lit {
            self.beams((0, -84));
            self.glow((0, -84), (45, 45), 0.9);
        }
        self.polygon(&[(-8, -76), (8, -76), (14, 8), (-14, 8)], CREAM);
        self.polygon(&[(-9, -62), (9, -62), (10, -48), (-10, -48)], RED);
        self.polygon(&[(-11, -34), (11, -34), (12, -20), (-12, -20)], RED);
        self.polygon(
            &[(-6, -89), (6, -89), (6, -78), (-6, -78)],
            if lit { 0xfffbe6 } else { 0x54678a },
        );
        self.polygon(&[(-12, -79), (12, -79), (10, -75), (-10, -75)], INK);
        self.polygon(&[(0, -100), (10, -89), (-10, -89)], RED);
        self.ellipse((0, -41), (2, 3), INK);
        self.ellipse((0, -3), (3, 8), INK);
    }

    /// Paints a beam to either side of a lamp. It widens and fades with the distance.
    fn beams(&mut self, lamp: (i16, i16)) {
        let (lamp_x, lamp_y) = self.at(lamp);
        let scale = self.scale;
        let reach = 220.0 * scale;
        let from = (lamp_x - reach, 0.0);
        let to = (lamp_x + reach, lamp_y + reach / 5.0);
        self.canvas.blend(from, to, LAMP, |(x, y)| {
            let distance = (x - lamp_x).abs();
            let half_width = distance * 0.13 + 2.0 * scale;
            let blur = distance * 0.04 + 0.1;
            let inside = (half_width - (y - lamp_y).abs()) / blur;
            inside.clamp(0.0, 1.0) * (1.0 - distance / reach) * 0.7
        });
    }

    fn boat(&mut self) {
        self.polygon(&[(-2, -100), (-2, -18), (-46, -18)], CREAM);
        self.polygon(&[(3, -84), (38, -18), (3, -18)], 0xf0b58a);
        self.polygon(&[(-52, -14), (54, -14), (38, 0), (-42, 0)], INK);
    }

    fn pine(&mut self, color: Color) {
        self.polygon(&[(-2, -20), (2, -20), (2, 10), (-2, 10)], color);
        for (top, half) in [(-100, 13), (-80, 18), (-56, 23)] {
            self.polygon(&[(0, top), (half, top + 42), (-half, top + 42)], color);
        }
    }

    fn polygon(&mut self, corners: &[(i16, i16)], color: Color) {
        let corners: Vec<_> = corners.iter().map(|&corner| self.at(corner)).collect();
        self.canvas.polygon(&corners, color);
    }

    fn ellipse(&mut self, centre: (i16, i16), radii: (i16, i16), color: Color) {
        self.canvas
            .ellipse(self.at(centre), self.scaled(radii), color);
    }

    fn glow(&mut self, centre: (i16, i16), radii: (i16, i16), strength: f32) {
        self.canvas
            .glow(self.at(centre), self.scaled(radii), LAMP, strength);
    }

    fn at(&self, point: (i16, i16)) -> Point {
        let (x, y) = self.scaled(point);
        (self.feet.0 + x, self.feet.1 + y)
    }

    fn scaled(&self, (x, y): (i16, i16)) -> Point {
        (f32::from(x) * self.scale, f32::from(y) * self.scale)
    }
}
