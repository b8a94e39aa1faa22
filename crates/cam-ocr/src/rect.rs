//! Upright rectangles of whole pixels.

/// A rectangle. It includes its left and top edges, and excludes the other two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rect {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Rect {
    /// Creates a rectangle from its top left corner and its size.
    pub fn new(left: usize, top: usize, width: usize, height: usize) -> Self {
        Self {
            left,
            top,
            right: left + width,
            bottom: top + height,
        }
    }

    pub fn width(self) -> usize {
        self.right.saturating_sub(self.left)
    }

    pub fn height(self) -> usize {
        self.bottom.saturating_sub(self.top)
    }

    pub fn is_empty(self) -> bool {
        self.width() == 0 || self.height() == 0
    }

    /// Returns it moved to the right and down.
    pub fn moved(self, right: usize, down: usize) -> Self {
        Self::new(
            self.left + right,
            self.top + down,
            self.width(),
            self.height(),
        )
    }

    /// Returns it with a margin on each side, as far as `limits` allow.
    pub fn grown(self, margin: usize, limits: Self) -> Self {
        let grown = Self {
            left: self.left.saturating_sub(margin),
            top: self.top.saturating_sub(margin),
            right: self.right + margin,
            bottom: self.bottom + margin,
        };
        grown.intersection(limits)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// Returns whether more than half of the lower one's height is level with the other.
    pub fn is_level_with(self, other: Self) -> bool {
        2 * self.intersection(other).height() > self.height().min(other.height())
    }

    /// Returns whether the two cover some of the same line of text.
    pub fn shares_line(self, other: Self) -> bool {
        self.is_level_with(other) && self.intersection(other).width() > 0
    }
}
