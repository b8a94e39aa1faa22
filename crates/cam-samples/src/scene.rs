//! Paints a landscape from the back to the front.

use super::{
    canvas::{Canvas, Color, HEIGHT, Point, WIDTH, chance, mix},
    cast::Actor,
};

const HORIZON: f32 = 62.0;

#[derive(Clone, Copy)]
pub struct Light {
    /// From the top down to the horizon.
    pub sky: [Color; 3],
    pub sun: Color,
    /// Of the nearest ground. What is further off fades into the sky.
    pub shade: Color,
    pub stars: u32,
}

#[derive(Clone, Copy)]
pub enum Terrain {
    Hills,
    Forest,
    Sea,
}

pub struct Scene {
    pub seed: u32,
    pub light: Light,
    pub sun: Point,
    pub terrain: Terrain,
    /// The height of the foreground at the left edge and at the right.
    pub ground: (f32, f32),
    /// Each with its x and its height.
    pub cast: &'static [(Actor, f32, f32)],
}

impl Scene {
    pub fn draw(&self, columns: u32) -> Canvas {
        let mut canvas = Canvas::new(columns);
        self.sky(&mut canvas);
        match self.terrain {
            Terrain::Hills => self.ridges(&mut canvas, 0),
            Terrain::Forest => self.ridges(&mut canvas, 22),
            Terrain::Sea => self.sea(&mut canvas),
        }
        let (left, right) = self.ground;
        let ground = |x: f32| {
            let along = x / WIDTH;
            left + (right - left) * along * along * (3.0 - 2.0 * along) + self.wave(9, x) * 1.2
        };
        for &(actor, x, height) in self.cast {
            let afloat = matches!(actor, Actor::Boat);
            actor.draw(
                &mut canvas,
                (
                    x,
                    if afloat {
                        HORIZON + height / 2.0
                    } else {
                        ground(x) + 0.8
                    },
                ),
                height,
            );
        }
        canvas.land(self.light.shade, ground);
        canvas
    }

    fn sky(&self, canvas: &mut Canvas) {
        let Light {
            sky: [top, middle, low],
            sun,
            stars,
            ..
        } = self.light;
        canvas.wash((0.0, 0.0), (WIDTH, HEIGHT), middle, |_| 1.0);
        canvas.wash((0.0, 0.0), (WIDTH, 34.0), top, |(_, y)| 1.0 - y / 34.0);
        canvas.wash((0.0, 34.0), (WIDTH, HEIGHT), low, |(_, y)| {
            (y - 34.0) / (HORIZON - 36.0)
        });
        for star in 0..stars {
            let [x, y, size] = self.chances(100 + star);
            canvas.ellipse(
                (x * WIDTH, y * y * 48.0),
                (0.12 + size * 0.2, 0.12 + size * 0.2),
                0xf4f1ff,
            );
        }
        canvas.glow(
            self.sun,
            (46.0, 40.0),
            sun,
            if stars > 50 { 0.35 } else { 0.75 },
        );
        canvas.ellipse(self.sun, (6.5, 6.5), mix(sun, 0xffffff, 0.55));
        for cloud in 0..7 {
            let [x, y, size] = self.chances(20 + cloud);
            canvas.glow(
                (x * WIDTH, 8.0 + y * 36.0),
                (22.0 + size * 22.0, 2.5 + size * 2.5),
                mix(low, 0xffffff, 0.4),
                0.6,
            );
        }
    }

    fn ridges(&self, canvas: &mut Canvas, trees: u32) {
        for ridge in 0..4 {
            let nearness = ridge as f32;
            let color = mix(
                mix(self.light.sky[2], self.light.sky[1], 0.6),
                self.light.shade,
                0.2 + nearness * 0.17,
            );
            let line = |x| 54.0 + nearness * 8.0 + self.wave(ridge, x) * (6.0 - nearness);
            for tree in 0..trees * ridge.min(1) {
                let [x, size, _] = self.chances(1000 + ridge * 100 + tree);
                Actor::Pine(color).draw(
                    canvas,
                    (x * WIDTH, line(x * WIDTH)),
                    (4.0 + size * 4.0) * (nearness + 0.5),
                );
            }
            canvas.land(color, line);
        }
    }

    fn sea(&self, canvas: &mut Canvas) {
        let Light {
            sky: [top, middle, low],
            sun,
            shade,
            ..
        } = self.light;
        canvas.land(mix(middle, shade, 0.3), |x| {
            HORIZON + 1.0 + self.wave(0, x) * 6.0
        });
        canvas.land(mix(middle, low, 0.3), |_| HORIZON);
        canvas.wash(
            (0.0, HORIZON),
            (WIDTH, HEIGHT),
            mix(top, shade, 0.3),
            |(_, y)| 0.2 + (y - HORIZON) / 45.0,
        );
        for ripple in 0..170 {
            let [across, down, size] = self.chances(500 + ripple);
            let (x, color) = match ripple % 2 {
                0 => (self.sun.0 + (across - 0.5) * (8.0 + down * 26.0), sun),
                _ => (across * WIDTH, mix(middle, low, 0.5)),
            };
            let radii = (3.0 + size * 8.0, 0.3 + down * 0.6);
            canvas.glow((x, HORIZON + 0.6 + down * down * 36.0), radii, color, 1.1);
        }
    }

    /// A rolling line, within about 1.7 of zero.
    fn wave(&self, layer: u32, x: f32) -> f32 {
        let [first, second, third] = self
            .chances(layer)
            .map(|phase| phase * std::f32::consts::TAU);
        (x * 0.04 + first).sin()
            + 0.5 * (x * 0.095 + second).sin()
            + 0.16 * (x * 0.24 + third).sin()
    }

    fn chances(&self, thing: u32) -> [f32; 3] {
        [0, 1, 2].map(|aspect| chance(self.seed * 10_000 + thing * 3 + aspect))
    }
}
