//! Disjoint sets of small numbers.

/// Each set is named by its least member, so the order of the joins makes no difference.
pub struct Groups(Vec<u32>);

impl Groups {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    #[inline]
    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    #[inline]
    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }

    /// The number of each member's set, counted in the order of their least members, and how many there are.
    pub fn into_numbers(self) -> (Vec<u32>, usize) {
        let (mut numbers, mut count) = (self.0, 0);
        for member in 0..numbers.len() {
            // A member points to itself or to a lesser one, which already holds its number.
            let parent = numbers[member] as usize;
            numbers[member] = if parent == member { count } else { numbers[parent] };
            count += u32::from(parent == member);
        }
        (numbers, count as usize)
    }
}
