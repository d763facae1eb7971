//! A model as portable bytes. docs/learning.md describes format 1, which every release must load.

use super::atoms::Frame;
use super::learned::{Habits, Learned, Outline};
use super::options::{GraphModel, Kind};
use crate::runtime::{Error, Result, Room, grow};
use crate::solver::{Options, Solver};

type Word = [u8; 8];

const MAGIC: Word = *b"KANTORGM";
const FORMAT: u64 = 1;
const NAME_WORDS: usize = 4;
const COUNTS: usize = 11;
const REALS: usize = 10;
/// The mark, the format and the length come first.
const HEAD_WORDS: usize = 3 + NAME_WORDS + COUNTS + REALS;

fn refuse<T>(cause: impl std::fmt::Display) -> Result<T> {
    Err(Error::Model(text!("the bytes cannot be loaded: {cause}")))
}

fn padded_name(kind: Kind) -> [u8; 8 * NAME_WORDS] {
    std::array::from_fn(|at| kind.name().as_bytes().get(at).copied().unwrap_or(0))
}

impl Solver<GraphModel> {
    /// The model, with the optimiser's state and the options that `update` and `transform` read.
    pub fn save(&self) -> Result<Vec<u8>> {
        let (len, mut bytes) = (self.saved_len()?, Vec::new());
        grow(&mut bytes, len)?;
        bytes.resize(len, 0);
        self.save_into(&mut bytes);
        Ok(bytes)
    }

    pub(crate) fn saved_len(&self) -> Result<usize> {
        self.workspace().check_model(self.method())?;
        Ok(8 * (HEAD_WORDS + self.workspace().model.outline.lengths().iter().sum::<usize>() + 1))
    }

    /// `out` has the length that `saved_len` gave.
    pub(crate) fn save_into(&self, out: &mut [u8]) {
        let (model, method, options) = (&self.workspace().model, self.method(), self.options());
        let Outline { kind, frame, count, clusters, learns_weights, habits } = model.outline;
        let counts: [u64; COUNTS] = [
            count as u64,
            frame.size as u64,
            frame.d as u64,
            clusters as u64,
            model.adam.steps,
            method.batch_size as u64,
            learns_weights.into(),
            habits.is_signed.into(),
            habits.is_directed.into(),
            options.normalize.into(),
            method.complete.into(),
        ];
        let [alpha, epsilon, threshold] = [method.alpha, method.epsilon, method.threshold]
            .map(|option| option.unwrap_or(f64::NAN));
        let reals: [f64; REALS] = [
            habits.units[0],
            habits.units[1],
            habits.largest,
            habits.len,
            alpha,
            epsilon,
            threshold,
            method.sparsity,
            method.learning_rate,
            options.tolerance,
        ];
        let (len, name) = (out.len(), padded_name(kind));
        let (body, checksum) = out.split_at_mut(len - 8);
        let words = [MAGIC, FORMAT.to_le_bytes(), (len as u64).to_le_bytes()]
            .into_iter()
            .chain(name.as_chunks().0.iter().copied())
            .chain(counts.map(u64::to_le_bytes))
            .chain(
                reals
                    .iter()
                    .chain(model.arrays().into_iter().flat_map(|array| array.iter()))
                    .map(|x| x.to_le_bytes()),
            );
        body.as_chunks_mut().0.iter_mut().zip(words).for_each(|(out, word)| *out = word);
        checksum.copy_from_slice(&u64::from(crc32fast::hash(body)).to_le_bytes());
    }

    /// Replaces the model, and the options that were saved with it, by what a solver of the same
    /// kind saved. On an error nothing changes.
    pub fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let (words, kind) = (checked_words(bytes)?, self.method().kind);
        let (name, words) = words[3..].split_at(NAME_WORDS);
        if name.as_flattened() != padded_name(kind) {
            let saved = String::from_utf8_lossy(name.as_flattened());
            return refuse(format_args!(
                "they hold a model of the method {:?}, and this solver is for {:?}",
                saved.trim_end_matches('\0'),
                kind.name()
            ));
        }
        let counts: [u64; COUNTS] = std::array::from_fn(|at| u64::from_le_bytes(words[at]));
        let [count, size, d, clusters, _, batch_size, ..] =
            counts.map(|count| usize::try_from(count).unwrap_or(usize::MAX));
        let [.., learns_weights, is_signed, is_directed, normalize, complete] =
            counts.map(|flag| flag != 0);
        let mut reals = words[COUNTS..].iter().map(|&word| f64::from_le_bytes(word));
        let [
            structure,
            features,
            largest,
            len,
            alpha,
            epsilon,
            threshold,
            sparsity,
            learning_rate,
            tolerance,
        ] = [(); REALS].map(|()| reals.next().expect("a whole head"));
        let habits = Habits { units: [structure, features], largest, len, is_signed, is_directed };
        let outline =
            Outline { kind, frame: Frame { size, d }, count, clusters, learns_weights, habits };
        let is_one = !kind.has_centres() && !kind.mixes_atoms();
        let is_sound = size > 0
            && if is_one {
                count == 1
            } else {
                GraphModel::COUNT.check("atoms", count as f64).is_ok()
            }
            && (kind == Kind::Linear || !learns_weights)
            && (kind.is_dictionary() || clusters == 0)
            && (d == 0 || !matches!(kind, Kind::Barycenter | Kind::Graphon))
            && counts[4] < 1 << 62
            && [structure, features, largest, len]
                .iter()
                .all(|unit| (1e-300..1e150).contains(unit))
            && outline.lengths().into_iter().fold(0, usize::saturating_add) == reals.len()
            && reals.clone().all(f64::is_finite);
        if !is_sound {
            return refuse("their sizes or numbers are those of no model");
        }
        let mut model = Learned::default();
        model.fit(&mut Room::allocating(), outline)?;
        model.adam.steps = counts[4];
        model
            .arrays_mut()
            .into_iter()
            .flat_map(|array| array.iter_mut())
            .zip(reals)
            .for_each(|(out, x)| *out = x);
        let has_weights = |atom: &[f64]| {
            let weights = outline.frame.split(atom)[2];
            weights.iter().all(|&weight| weight >= 0.0)
                && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-6
        };
        let [alpha, epsilon, threshold] =
            [alpha, epsilon, threshold].map(|option| Some(option).filter(|x| !x.is_nan()));
        let method = GraphModel {
            alpha,
            epsilon,
            threshold,
            sparsity,
            learning_rate,
            batch_size,
            complete,
            ..self.method().clone()
        };
        if let Err(error) =
            method.check_options().and(Options::TOLERANCE.check("tolerance", tolerance))
        {
            return refuse(error);
        } else if !model.atoms().all(has_weights) {
            return refuse("the weights of an atom do not total 1");
        }
        model.find_products(&method);
        self.set_options(self.options().clone().normalize(normalize).tolerance(tolerance))?;
        self.set_method(method)?;
        self.drop_result();
        self.workspace_mut().model = model;
        Ok(())
    }
}

/// All but the checksum.
fn checked_words(bytes: &[u8]) -> Result<&[Word]> {
    let words = bytes.as_chunks::<8>().0;
    if !bytes.iter().zip(MAGIC).all(|(&byte, mark)| byte == mark) {
        return refuse("they do not begin as a saved model does");
    }
    match [1, 2].map(|at| words.get(at).map(|&word| u64::from_le_bytes(word))) {
        [Some(format), _] if format > FORMAT => refuse(format_args!(
            "they are of format {format}, from a later release or damaged; this one reads up to format {FORMAT}"
        )),
        [_, None] => refuse(format_args!("they are truncated, to {} bytes", bytes.len())),
        [_, Some(len)] if len != bytes.len() as u64 => refuse(format_args!(
            "there are {} where {len} were saved; they are truncated or altered",
            bytes.len()
        )),
        [format, _] => match words.split_last() {
            Some((&checksum, body))
                if format == Some(FORMAT)
                    && body.len() >= HEAD_WORDS
                    && bytes.len().is_multiple_of(8)
                    && u64::from_le_bytes(checksum)
                        == u64::from(crc32fast::hash(body.as_flattened())) =>
            {
                Ok(body)
            }
            _ => refuse("their checksum is wrong; they have been altered"),
        },
    }
}
