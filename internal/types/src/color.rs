//! The colour of a range or a mark.

/// The colour of an annotation on the timeline. Every CSS colour name is a constant.
///
/// ```
/// use gpu_annotate::Color;
///
/// assert_eq!(Color::rgb(0x00, 0x80, 0x00), Color::GREEN);
/// gpu_annotate::mark!("retry", color = Color::palette(3));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Color(u32);

impl Color {
    /// No colour, which lets the profiler pick one.
    pub const NONE: Self = Self(0);

    /// Creates a colour from `0xAARRGGBB`. An alpha of 0 means opaque, so `0xRRGGBB` works too.
    ///
    /// ```
    /// assert_eq!(gpu_annotate::Color::argb(0x76B900).to_argb(), Some(0xFF76_B900));
    /// ```
    #[inline]
    pub const fn argb(argb: u32) -> Self {
        Self(if argb >> 24 == 0 {
            argb | 0xFF00_0000
        } else {
            argb
        })
    }

    /// Creates an opaque colour from its red, green and blue components.
    #[inline]
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self(u32::from_be_bytes([0xFF, red, green, blue]))
    }

    /// Maps an integer to one of ten colours, like CuPy's `id_color`. Negative ones give no colour.
    ///
    /// ```
    /// use gpu_annotate::Color;
    ///
    /// assert_eq!(Color::palette(13u8), Color::palette(3i64));
    /// assert_eq!(Color::palette(-1), Color::NONE);
    /// ```
    #[inline]
    pub fn palette(index: impl TryInto<u128>) -> Self {
        const PALETTE: [u32; 10] = [
            0x00FF00, 0x007FFF, 0x7F00FF, 0xFF0000, 0x7FFF00, 0x00FF7F, 0x0000FF, 0xFF007F,
            0xFF7F00, 0x7F7F7F,
        ];
        index.try_into().map_or(Self::NONE, |index| {
            Self::argb(PALETTE[(index % 10) as usize])
        })
    }

    /// Returns the colour as `0xAARRGGBB`, or `None` for [`Color::NONE`].
    ///
    /// ```
    /// assert_eq!(gpu_annotate::Color::NONE.to_argb(), None);
    /// ```
    #[inline]
    pub const fn to_argb(self) -> Option<u32> {
        if self.0 == 0 { None } else { Some(self.0) }
    }

    gpu_annotate_macros::css_colors!();
}

impl From<u32> for Color {
    #[inline]
    fn from(argb: u32) -> Self {
        Self::argb(argb)
    }
}
