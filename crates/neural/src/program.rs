//! The operations that an engine must offer, and a list of them for one batch.

use crate::{Activation, Cell, Parameter};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Buffer {
    Weights,
    /// The dense weights' gradient in their own layout, then one row for each touched row of the
    /// table.
    Gradient,
    /// The program's own data.
    Given,
    Work(usize),
}

/// A row-major matrix in a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mat {
    pub buffer: Buffer,
    pub offset: usize,
    pub rows: usize,
    pub columns: usize,
    pub stride: usize,
    /// Only a product's factors may be transposed. The other fields describe the matrix as stored.
    pub transposed: bool,
}

impl Mat {
    pub fn of(
        buffer: Buffer,
        Parameter {
            offset,
            rows,
            columns,
        }: Parameter,
    ) -> Self {
        Self {
            buffer,
            offset,
            rows,
            columns,
            stride: columns,
            transposed: false,
        }
    }

    pub fn t(self) -> Self {
        Self {
            transposed: !self.transposed,
            ..self
        }
    }

    /// The same contiguous numbers in rows of another length.
    pub fn with_columns(self, columns: usize) -> Self {
        Self {
            rows: self.rows * self.columns / columns,
            columns,
            stride: columns,
            ..self
        }
    }

    /// One of `parts` equal bands of columns.
    pub fn column_band(self, part: usize, parts: usize) -> Self {
        Self {
            offset: self.offset + part * self.columns / parts,
            columns: self.columns / parts,
            ..self
        }
    }

    pub fn below(self, rows: usize) -> Self {
        Self {
            offset: self.offset + rows * self.stride,
            rows: self.rows - rows,
            ..self
        }
    }

    pub fn row_band(self, part: usize, parts: usize) -> Self {
        Self {
            offset: self.offset + part * self.rows / parts * self.stride,
            rows: self.rows / parts,
            ..self
        }
    }
}

/// Lists of row numbers in the program's data: list `i` is `items[starts[i]..starts[i + 1]]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lists {
    pub starts: usize,
    pub items: usize,
    /// A float for each item; without them each counts once.
    pub weights: Option<usize>,
}

/// One recurrent layer over packed sequences. Each matrix has its directions side by side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recurrence {
    pub cell: Cell,
    pub units: usize,
    pub directions: usize,
    /// The place in the program's data of each step's first row, and of the end.
    pub starts: usize,
    pub steps: usize,
    pub sequences: usize,
    /// In: the inputs' products. Out: the gates. After the backward pass: the products' gradient.
    pub gates: Mat,
    pub bias: Mat,
    /// One band of rows for each direction.
    pub weights: Mat,
    /// A GRU's second bias.
    pub state_bias: Option<Mat>,
    /// For each sequence, what each unit of the carried state is multiplied by.
    pub mask: Option<Mat>,
    /// An LSTM's cell state; a GRU's product of the carried state for its new gate.
    pub cells: Mat,
    /// The masked state that each step was given.
    pub previous: Mat,
    pub output: Mat,
}

/// `out = (from × smoothing) matrixᵀ + bias`, by one of the engine's quantized matrices. Each row of
/// the input is first rounded to bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Projection {
    pub from: Mat,
    pub matrix: usize,
    pub smoothing: Mat,
    pub bias: Mat,
    pub gelu: bool,
    pub out: Mat,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    /// `out = a b`.
    Multiply {
        a: Mat,
        b: Mat,
        out: Mat,
    },
    Transpose {
        from: Mat,
        out: Mat,
    },
    /// Row `i` of `out` is the sum of the rows of `from` in list `i`: a look-up, a sparse product,
    /// a convolution's taps, or the gradient of any of these.
    Gather {
        lists: Lists,
        from: Mat,
        out: Mat,
    },
    /// `values = activation(values + bias)`.
    Activate {
        values: Mat,
        bias: Mat,
        activation: Activation,
    },
    /// Multiplies `gradient` by the activation's slope, which follows from its `values`.
    ActivateBack {
        values: Mat,
        gradient: Mat,
        activation: Activation,
    },
    SumRows {
        from: Mat,
        out: Mat,
    },
    /// `out = from × mask`, or the mask itself. It is a hash of the seed, the column and the row's
    /// key, which is its number unless `keys` gives the place of others. `from` may be `out`.
    Dropout {
        from: Option<Mat>,
        out: Mat,
        rate: f32,
        seed: u32,
        keys: Option<usize>,
    },
    /// Row `i` of `out` is the column-wise maximum of the rows in list `i`.
    MaxPool {
        lists: Lists,
        from: Mat,
        out: Mat,
    },
    /// Every row is in one list. The first row to reach a maximum takes its gradient.
    MaxPoolBack {
        lists: Lists,
        from: Mat,
        pooled: Mat,
        pooled_gradient: Mat,
        out: Mat,
    },
    Recur(Recurrence),
    /// Leaves the gradient of the carried state's product in `state_gradient`, which for an LSTM is
    /// `gates`.
    RecurBack {
        layer: Recurrence,
        transposed_weights: Mat,
        output_gradient: Mat,
        state_gradient: Mat,
    },
    /// Each row's loss, and `scale` times its gradient. `targets` lists each row's classes.
    Loss {
        logits: Mat,
        targets: Lists,
        multi_label: bool,
        scale: f32,
        losses: Mat,
        gradient: Mat,
    },
    /// The rows of one of the engine's quantized matrices that the data at `tokens` names.
    LookUp {
        tokens: usize,
        matrix: usize,
        out: Mat,
    },
    Project(Projection),
    /// Each head's softmax(q kᵀ) v within each sequence. `from` has q, k and v side by side, and the
    /// data at `starts` has each sequence's first row, and the end.
    Attend {
        starts: usize,
        sequences: usize,
        heads: usize,
        from: Mat,
        out: Mat,
    },
    /// `values = layer norm(values + added)`.
    Normalize {
        values: Mat,
        added: Mat,
        gain: Mat,
        bias: Mat,
        epsilon: f32,
    },
    UnitLength {
        values: Mat,
    },
}

#[derive(Default)]
pub(crate) struct Program {
    pub ops: Vec<Op>,
    /// Row numbers, and floats by their bits.
    pub given: Vec<u32>,
    /// The length of each work buffer.
    pub work: Vec<usize>,
}

impl Program {
    pub fn matrix(&mut self, rows: usize, columns: usize) -> Mat {
        self.work.push(rows * columns);
        Mat::of(
            Buffer::Work(self.work.len() - 1),
            Parameter {
                offset: 0,
                rows,
                columns,
            },
        )
    }

    /// Adds numbers to the program's data, and returns their place.
    pub fn give(&mut self, numbers: &[u32]) -> usize {
        self.given.extend_from_slice(numbers);
        self.given.len() - numbers.len()
    }

    pub fn lists(&mut self, lists: &RowLists) -> Lists {
        let weights =
            (!lists.weights.is_empty()).then(|| self.give(bytemuck::cast_slice(&lists.weights)));
        Lists {
            starts: self.give(&lists.starts),
            items: self.give(&lists.items),
            weights,
        }
    }
}

/// [`Lists`] while they are being built.
pub(crate) struct RowLists {
    pub starts: Vec<u32>,
    pub items: Vec<u32>,
    pub weights: Vec<f32>,
}

impl RowLists {
    pub fn new<List: IntoIterator<Item = u32>>(lists: impl Iterator<Item = List>) -> Self {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for list in lists {
            items.extend(list);
            starts.push(items.len() as u32);
        }
        Self {
            starts,
            items,
            weights: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// For each of `rows` rows, the lists that it is in. Gathering by these is the gradient of
    /// gathering by the originals, so one kernel serves both ways.
    pub fn inverted(&self, rows: usize) -> Self {
        let mut starts = vec![0u32; rows + 1];
        self.items.iter().for_each(|&row| starts[row as usize] += 1);
        starts
            .iter_mut()
            .fold(0, |total, start| total + std::mem::replace(start, total));
        let mut inverted = Self {
            starts: starts.clone(),
            items: vec![0; self.items.len()],
            weights: vec![0.0; self.weights.len()],
        };
        for (list, ends) in (0..).zip(self.starts.windows(2)) {
            for place in ends[0] as usize..ends[1] as usize {
                let next = &mut starts[self.items[place] as usize];
                inverted.items[*next as usize] = list;
                if let Some(&weight) = self.weights.get(place) {
                    inverted.weights[*next as usize] = weight;
                }
                *next += 1;
            }
        }
        inverted
    }
}

/// Whether dropout keeps an element, as a factor.
#[inline(always)]
pub(crate) fn keep_factor(seed: u32, key: u32, column: u32, rate: f32) -> f32 {
    let mut hash =
        (seed ^ key.wrapping_mul(0x9e37_79b9)).wrapping_add(column.wrapping_mul(0x85eb_ca6b));
    hash = (hash ^ hash >> 16).wrapping_mul(0x7feb_352d);
    hash = (hash ^ hash >> 15).wrapping_mul(0x846c_a68b);
    if ((hash ^ hash >> 16) >> 8) as i32 as f32 >= rate * 16_777_216.0 {
        1.0 / (1.0 - rate)
    } else {
        0.0
    }
}
