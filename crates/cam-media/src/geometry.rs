//! Arithmetic on sizes and regions: scaling them, and mapping them through an EXIF orientation.

use image::metadata::Orientation;

/// A width and a height, in pixels.
pub type Size = (u32, u32);

/// Returns `size` scaled by `factor`. Neither edge becomes shorter than one pixel.
pub fn scale((width, height): Size, factor: f64) -> Size {
    let scale_edge = |edge: u32| ((f64::from(edge) * factor).round() as u32).max(1);
    (scale_edge(width), scale_edge(height))
}

/// Returns `size`, shrunk as far as it takes to lie within `bounds`.
pub fn shrink_into(size: Size, bounds: Size) -> Size {
    let width_factor = f64::from(bounds.0) / f64::from(size.0);
    let height_factor = f64::from(bounds.1) / f64::from(size.1);
    scale(size, width_factor.min(height_factor).min(1.0))
}

/// An EXIF orientation, as the steps that lead from the stored picture to the displayed one, in their order.
#[derive(Clone, Copy)]
pub struct Transform {
    transpose: bool,
    mirror_x: bool,
    mirror_y: bool,
}

impl Transform {
    /// Returns the steps that `orientation` stands for.
    pub fn of(orientation: Orientation) -> Self {
        let exif = orientation.to_exif();
        Self {
            transpose: exif >= 5,
            mirror_x: matches!(exif, 2 | 3 | 6 | 7),
            mirror_y: matches!(exif, 3 | 4 | 7 | 8),
        }
    }

    /// Converts a stored size to the displayed one, or the reverse.
    pub fn size(self, (width, height): Size) -> Size {
        if self.transpose {
            (height, width)
        } else {
            (width, height)
        }
    }

    /// Returns where a stored pixel is displayed, in a picture whose displayed size is `upright`.
    pub fn upright_point(self, (mut x, mut y): (u32, u32), upright: Size) -> (u32, u32) {
        if self.transpose {
            std::mem::swap(&mut x, &mut y);
        }
        if self.mirror_x {
            x = upright.0 - 1 - x;
        }
        if self.mirror_y {
            y = upright.1 - 1 - y;
        }
        (x, y)
    }

    /// Returns where a displayed region is stored, in a picture whose displayed size is `upright`.
    pub fn stored_region(self, region: [u32; 4], upright: Size) -> [u32; 4] {
        let [mut x, mut y, width, height] = region;
        if self.mirror_x {
            x = upright.0 - x - width;
        }
        if self.mirror_y {
            y = upright.1 - y - height;
        }
        if self.transpose {
            [y, x, height, width]
        } else {
            [x, y, width, height]
        }
    }
}
