//! The frames of a short film about a lighthouse keeper and a fox.

use super::{
    cast::Actor::{self, Boat, Fox, Keeper, Lighthouse, Pine},
    scene::{
        Light, Scene,
        Terrain::{self, Forest, Hills, Sea},
    },
};

pub const FRAMES: usize = STORY.len();

const DAWN: Light = Light {
    sky: [0x7fa6cf, 0xf0c3bd, 0xffe6bd],
    sun: 0xfff0c4,
    shade: 0x3b3f63,
    stars: 0,
};
const NOON: Light = Light {
    sky: [0x3f8fd0, 0x93cdea, 0xe6f5ef],
    sun: 0xfffbe0,
    shade: 0x1f4d4a,
    stars: 0,
};
const MIST: Light = Light {
    sky: [0x76b3ad, 0xbfdcc4, 0xf6f1c8],
    sun: 0xfff8d6,
    shade: 0x173b36,
    stars: 0,
};
const GOLD: Light = Light {
    sky: [0xd9825b, 0xf6b765, 0xffe7a3],
    sun: 0xfff3c0,
    shade: 0x4a2630,
    stars: 0,
};
const DUSK: Light = Light {
    sky: [0x35307a, 0xc2598b, 0xffb067],
    sun: 0xffd590,
    shade: 0x221a3d,
    stars: 20,
};
const NIGHT: Light = Light {
    sky: [0x111a3e, 0x223a70, 0x4a6fa5],
    sun: 0xd5e3ff,
    shade: 0x0f1530,
    stars: 160,
};

const RED_COAT: Actor = Keeper { coat: 0xd23c2f };
const BLUE_COAT: Actor = Keeper { coat: 0x2f6fc0 };
const DARK: Actor = Lighthouse { lit: false };
const LIT: Actor = Lighthouse { lit: true };

/// Light, sun, terrain, ground and cast, as in [`Scene`].
type Frame = (
    Light,
    (f32, f32),
    Terrain,
    (f32, f32),
    &'static [(Actor, f32, f32)],
);

const STORY: [Frame; 12] = [
    (
        DAWN,
        (112.0, 36.0),
        Hills,
        (92.0, 94.0),
        &[(RED_COAT, 68.0, 72.0)],
    ),
    (
        NOON,
        (28.0, 20.0),
        Sea,
        (118.0, 70.0),
        &[(DARK, 108.0, 60.0), (Boat, 42.0, 16.0)],
    ),
    (
        GOLD,
        (40.0, 40.0),
        Hills,
        (94.0, 88.0),
        &[(Fox, 76.0, 56.0)],
    ),
    (
        MIST,
        (96.0, 26.0),
        Forest,
        (90.0, 93.0),
        &[(RED_COAT, 62.0, 36.0), (Pine(MIST.shade), 14.0, 84.0)],
    ),
    (
        DUSK,
        (84.0, 54.0),
        Sea,
        (80.0, 116.0),
        &[
            (RED_COAT, 38.0, 42.0),
            (Fox, 17.0, 17.0),
            (Boat, 116.0, 12.0),
        ],
    ),
    (
        DUSK,
        (110.0, 42.0),
        Hills,
        (92.0, 94.0),
        &[(BLUE_COAT, 68.0, 72.0)],
    ),
    (
        NIGHT,
        (112.0, 22.0),
        Forest,
        (93.0, 89.0),
        &[(RED_COAT, 58.0, 40.0), (Fox, 88.0, 19.0)],
    ),
    (
        NIGHT,
        (26.0, 46.0),
        Sea,
        (116.0, 74.0),
        &[(LIT, 104.0, 62.0), (RED_COAT, 128.0, 15.0)],
    ),
    (
        DAWN,
        (70.0, 55.0),
        Sea,
        (78.0, 130.0),
        &[(DARK, 22.0, 46.0), (Boat, 92.0, 34.0), (Boat, 128.0, 14.0)],
    ),
    (
        GOLD,
        (52.0, 50.0),
        Sea,
        (120.0, 76.0),
        &[
            (LIT, 124.0, 56.0),
            (RED_COAT, 98.0, 24.0),
            (Boat, 26.0, 15.0),
        ],
    ),
    (
        NOON,
        (120.0, 22.0),
        Forest,
        (91.0, 90.0),
        &[(RED_COAT, 56.0, 52.0), (Fox, 92.0, 27.0)],
    ),
    (
        DUSK,
        (34.0, 56.0),
        Sea,
        (114.0, 78.0),
        &[(LIT, 100.0, 64.0), (Fox, 126.0, 13.0), (Boat, 56.0, 18.0)],
    ),
];

/// The story starts over after its last frame.
pub fn scene(index: usize) -> Scene {
    let (light, sun, terrain, ground, cast) = STORY[index % FRAMES];
    Scene {
        seed: (index % FRAMES) as u32,
        light,
        sun,
        terrain,
        ground,
        cast,
    }
}
