//! The frames of a short film about a lighthouse keeper and a fox.

use super::{
    cast::Actor::{self, Boat, Fox, Keeper, Lighthouse, Pine},
    scene::{
        Light, Scene,
        Terrain::{Forest, Hills, Sea},
    },
};

/// The number of different frames that [`frame`](crate::frame) draws.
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

const STORY: [Scene; 12] = [
    Scene {
        seed: 0,
        light: DAWN,
        sun: (112.0, 36.0),
        terrain: Hills,
        ground: (92.0, 94.0),
        cast: &[(RED_COAT, 68.0, 72.0)],
    },
    Scene {
        seed: 1,
        light: NOON,
        sun: (28.0, 20.0),
        terrain: Sea,
        ground: (118.0, 70.0),
        cast: &[(DARK, 108.0, 60.0), (Boat, 42.0, 16.0)],
    },
    Scene {
        seed: 2,
        light: GOLD,
        sun: (40.0, 40.0),
        terrain: Hills,
        ground: (94.0, 88.0),
        cast: &[(Fox, 76.0, 56.0)],
    },
    Scene {
        seed: 3,
        light: MIST,
        sun: (96.0, 26.0),
        terrain: Forest,
        ground: (90.0, 93.0),
        cast: &[(RED_COAT, 62.0, 36.0), (Pine(MIST.shade), 14.0, 84.0)],
    },
    Scene {
        seed: 4,
        light: DUSK,
        sun: (84.0, 54.0),
        terrain: Sea,
        ground: (80.0, 116.0),
        cast: &[
            (RED_COAT, 38.0, 42.0),
            (Fox, 17.0, 17.0),
            (Boat, 116.0, 12.0),
        ],
    },
    Scene {
        seed: 5,
        light: DUSK,
        sun: (110.0, 42.0),
        terrain: Hills,
        ground: (92.0, 94.0),
        cast: &[(BLUE_COAT, 68.0, 72.0)],
    },
    Scene {
        seed: 6,
        light: NIGHT,
        sun: (112.0, 22.0),
        terrain: Forest,
        ground: (93.0, 89.0),
        cast: &[(RED_COAT, 58.0, 40.0), (Fox, 88.0, 19.0)],
    },
    Scene {
        seed: 7,
        light: NIGHT,
        sun: (26.0, 46.0),
        terrain: Sea,
        ground: (116.0, 74.0),
        cast: &[(LIT, 104.0, 62.0), (RED_COAT, 128.0, 15.0)],
    },
    Scene {
        seed: 8,
        light: DAWN,
        sun: (70.0, 55.0),
        terrain: Sea,
        ground: (78.0, 130.0),
        cast: &[(DARK, 22.0, 46.0), (Boat, 92.0, 34.0), (Boat, 128.0, 14.0)],
    },
    Scene {
        seed: 9,
        light: GOLD,
        sun: (52.0, 50.0),
        terrain: Sea,
        ground: (120.0, 76.0),
        cast: &[
            (LIT, 124.0, 56.0),
            (RED_COAT, 98.0, 24.0),
            (Boat, 26.0, 15.0),
        ],
    },
    Scene {
        seed: 10,
        light: NOON,
        sun: (120.0, 22.0),
        terrain: Forest,
        ground: (91.0, 90.0),
        cast: &[(RED_COAT, 56.0, 52.0), (Fox, 92.0, 27.0)],
    },
    Scene {
        seed: 11,
        light: DUSK,
        sun: (34.0, 56.0),
        terrain: Sea,
        ground: (114.0, 78.0),
        cast: &[(LIT, 100.0, 64.0), (Fox, 126.0, 13.0), (Boat, 56.0, 18.0)],
    },
];

/// Returns the scene of a frame. The story starts over after its last frame.
pub fn scene(index: usize) -> Scene {
    STORY[index % FRAMES]
}
