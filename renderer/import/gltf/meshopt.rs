//! Unpacks buffer views that meshoptimizer has compressed.
//!
//! The codecs are C++, and abort on a stride or count that the extension forbids, so those are checked first.

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_collect_to_vec};

use super::Result;
use super::schema::Meshopt;

/// The densest form is a byte for four constant components of 256 vertices.
const MAX_COMPRESSION: u64 = 1024;

impl Meshopt {
    pub fn unpacked_bytes(&self) -> u64 {
        u64::from(self.count) * u64::from(self.byte_stride)
    }

    /// `packed` is the range of the buffer that it names.
    pub fn unpack(&self, packed: &[u8]) -> Result<Vec<u8>> {
        let (count, stride) = (self.count as usize, self.byte_stride);
        if self.unpacked_bytes() > MAX_COMPRESSION * packed.len() as u64 {
            return Err(format!("it claims {count} elements, more than {} bytes can hold", packed.len()));
        }
        let is_whole = count.is_multiple_of(3);
        match (&*self.mode.to_uppercase(), stride) {
            ("ATTRIBUTES", _) => {
                let mut words = attributes(packed, count, stride)?;
                self.unfilter(&mut words)?;
                Ok(cast_slice(&words).to_vec())
            }
            ("TRIANGLES", 2) if is_whole => plain(meshopt::decode_index_buffer::<u16>(packed, count)),
            ("TRIANGLES", 4) if is_whole => plain(meshopt::decode_index_buffer::<u32>(packed, count)),
            ("INDICES", 2) => plain(meshopt::decode_index_sequence::<u16>(packed, count)),
            ("INDICES", 4) => plain(meshopt::decode_index_sequence::<u32>(packed, count)),
            (mode, _) => Err(format!("meshopt has no mode `{mode}` for {count} elements of {stride} bytes")),
        }
    }

    fn unfilter(&self, words: &mut [u32]) -> Result<()> {
        match (&*self.filter.to_uppercase(), self.byte_stride) {
            ("" | "NONE", _) => {}
            ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
            ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
            ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
            ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
            ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
            ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
            (filter, stride) => {
                return Err(format!("meshopt has no filter `{filter}` for elements of {stride} bytes"));
            }
        }
        Ok(())
    }
}

/// The crate's safe decoder takes its stride from a type, so there is one for each stride that glTF allows.
fn attributes(packed: &[u8], count: usize, stride: u32) -> Result<Vec<u32>> {
    #[derive(Clone)]
    struct Element<const WORDS: usize>([u32; WORDS]);

    impl<const WORDS: usize> Default for Element<WORDS> {
        fn default() -> Self {
            Self([0; WORDS])
        }
    }

    fn decode<const WORDS: usize>(packed: &[u8], count: usize) -> Result<Vec<u32>> {
        let elements = meshopt::decode_vertex_buffer::<Element<WORDS>>(packed, count).map_err(damaged)?;
        Ok(elements.into_iter().map(|element| element.0).collect::<Vec<_>>().into_flattened())
    }

    macro_rules! by_words {
        ($($words:literal)*) => {
            match (stride / 4, stride % 4) {
                $(($words, 0) => decode::<$words>(packed, count),)*
                _ => Err(format!("meshopt cannot pack attributes that lie {stride} bytes apart")),
            }
        };
    }
    by_words!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    )
}

fn plain<T: Pod>(decoded: meshopt::Result<Vec<T>>) -> Result<Vec<u8>> {
    Ok(pod_collect_to_vec(&decoded.map_err(damaged)?))
}

fn damaged(_: meshopt::Error) -> String {
    "its meshopt data is damaged or cut off".into()
}
