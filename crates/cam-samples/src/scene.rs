//! Paints a landscape from the back to the front.

use super::{
    canvas::{Canvas, Color, HEIGHT, Point, WIDTH, mix, random},
    cast::Actor,
};

const HORIZON: f32 = 62.0;

/// The colours of one time of day.
#[derive(Clone, Copy)]
pub struct Light {
    /// The colours of the sky, from the top down to the horizon.
    pub sky: [Color; 3],
    /// The colour of the sun or the moon.
    pub sun: Color,
    /// The colour of the nearest ground. What is further off fades into the sky.
    pub shade: Color,
    /// The number of stars.
    pub stars: u32,
}

/// What lies between the foreground and the sky.
#[derive(Clone, Copy)]
pub enum Terrain {
    /// Bare ridges.
    Hills,
    /// Ridges with pines on them.
    Forest,
    /// Water, with a coast on the horizon.
    Sea,
}

/// Everything that one frame shows.
#[derive(Clone, Copy)]
pub struct Scene {
    /// The seed that places the stars, clouds, ridges, trees and ripples.
    pub seed: u32,
    /// The time of day.
    pub light: Light,
    /// The centre of the sun or the moon.
    pub sun: Point,
    /// The landscape behind the actors.
    pub terrain: Terrain,
    /// The y of the foreground at the left edge and at the right.
    pub ground: (f32, f32),
    /// The actors, each with its x and its height.
    pub cast: &'static [(Actor, f32, f32)],
}

impl Scene {
    /// Paints the scene on a canvas that is `columns` pixels wide.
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
            let y = match actor {
                Actor::Boat => HORIZON + height / 2.0,
                _ => ground(x) + 0.8,
            };
            actor.draw(&mut canvas, (x, y), height);
        }
        canvas.fill_below(self.light.shade, ground);
        canvas
    }

    fn sky(&self, canvas: &mut Canvas) {
        let Light {
            sky: [top, middle, low],
            sun,
            stars,
            ..
        } = self.light;
        canvas.blend((0.0, 0.0), (WIDTH, HEIGHT), middle, |_| 1.0);
        canvas.blend((0.0, 0.0), (WIDTH, 34.0), top, |(_, y)| 1.0 - y / 34.0);
        canvas.blend((0.0, 34.0), (WIDTH, HEIGHT), low, |(_, y)| {
            (y - 34.0) / (HORIZON - 36.0)
        });
        for star in 0..stars {
            let [x, y, size] = self.random_triple(100 + star);
            let radius = 0.12 + size * 0.2;
            canvas.ellipse((x * WIDTH, y * y * 48.0), (radius, radius), 0xf4f1ff);
        }
        let is_night = stars > 50;
        let halo_strength = if is_night { 0.35 } else { 0.75 };
        canvas.glow(self.sun, (46.0, 40.0), sun, halo_strength);
        canvas.ellipse(self.sun, (6.5, 6.5), mix(sun, 0xffffff, 0.55));
        for cloud in 0..7 {
            let [x, y, size] = self.random_triple(20 + cloud);
            let centre = (x * WIDTH, 8.0 + y * 36.0);
            let radii = (22.0 + size * 22.0, 2.5 + size * 2.5);
            canvas.glow(centre, radii, mix(low, 0xffffff, 0.4), 0.6);
        }
    }

    fn ridges(&self, canvas: &mut Canvas, trees_per_ridge: u32) {
        let [_, middle, low] = self.light.sky;
        let haze = mix(low, middle, 0.6);
        for ridge in 0..4 {
            let nearness = ridge as f32;
            let color = mix(haze, self.light.shade, 0.2 + nearness * 0.17);
            let line = |x| 54.0 + nearness * 8.0 + self.wave(ridge, x) * (6.0 - nearness);
            // The furthest ridge is too far off for trees to show.
            let trees = if ridge == 0 { 0 } else { trees_per_ridge };
            for tree in 0..trees {
                let [across, size, _] = self.random_triple(1000 + ridge * 100 + tree);
                let x = across * WIDTH;
                let height = (4.0 + size * 4.0) * (nearness + 0.5);
                Actor::Pine(color).draw(canvas, (x, line(x)), height);
            }
            canvas.fill_below(color, line);
        }
    }

    fn sea(&self, canvas: &mut Canvas) {
        let Light {
            sky: [top, middle, low],
            sun,
            shade,
            ..
        } = self.light;
        canvas.fill_below(mix(middle, shade, 0.3), |x| {
            HORIZON + 1.0 + self.wave(0, x) * 6.0
        });
        canvas.fill_below(mix(middle, low, 0.3), |_| HORIZON);
        canvas.blend(
            (0.0, HORIZON),
            (WIDTH, HEIGHT),
            mix(top, shade, 0.3),
            |(_, y)| 0.2 + (y - HORIZON) / 45.0,
        );
        for ripple in 0..170 {
            let [across, down, size] = self.random_triple(500 + ripple);
            let reflects_sun = ripple % 2 == 0;
            let x = if reflects_sun {
                self.sun.0 + (across - 0.5) * (8.0 + down * 26.0)
            } else {
                across * WIDTH
            };
            let color = if reflects_sun {
                sun
            } else {
                mix(middle, low, 0.5)
            };
            let radii = (3.0 + size * 8.0, 0.3 + down * 0.6);
            canvas.glow((x, HORIZON + 0.6 + down * down * 36.0), radii, color, 1.1);
        }
    }

    /// Returns the height at `x` of a rolling line, which stays within about 1.7 of zero.
    fn wave(&self, layer: u32, x: f32) -> f32 {
        let [first, second, third] = self
            .random_triple(layer)
            .map(|phase| phase * std::f32::consts::TAU);
        (x * 0.04 + first).sin()
            + 0.5 * (x * 0.095 + second).sin()
            + 0.16 * (x * 0.24 + third).sin()
    }

    /// Returns three numbers from 0 to 1, which are always the same for one thing in one scene.
    fn random_triple(&self, thing: u32) -> [f32; 3] {
        [0, 1, 2].map(|aspect| random(self.seed * 10_000 + thing * 3 + aspect))
    }
}
