//! Asks the embedding provider in batches, and checks what it answers.

use super::budget::Budgets;
use super::chunks;
use super::vector::UnitVector;
use crate::base::blocking;
use crate::base::text::quoted;
use crate::providers::EmbeddingProvider;
use crate::services::Result;
use crate::{Caller, ServiceError};

/// Small enough for a model on a laptop to answer well within a call's default time.
pub(super) const BATCH: usize = 16;
/// A refused passage of at most this size is not split further. Every model accepts that many
/// tokens, so length was not the reason.
const SHORTEST_SPLIT_BYTES: usize = 100;

/// A passage's vector, or why the model refuses it.
type Answer = Result<Vec<f32>, String>;

#[derive(Clone, Copy)]
pub(super) struct Embedder<'a> {
    pub(super) provider: &'a dyn EmbeddingProvider,
    pub(super) caller: &'a Caller,
    pub(super) budgets: &'a Budgets,
}

impl Embedder<'_> {
    pub(super) fn model(&self) -> &str {
        self.provider.model_id()
    }

    /// One vector for text of any length. Models truncate or refuse long text, so it is split into
    /// passages and their vectors are averaged.
    pub(super) async fn whole(&self, text: String) -> Result<Vec<f32>> {
        let cut = move || chunks::spans(&text).into_iter().map(|span| text[span].into()).collect();
        let passages: Vec<String> = blocking(cut).await;
        if passages.len() == 1 {
            return Ok(self.ask(&passages).await?.swap_remove(0));
        }
        let weights = passages.iter().map(String::len);
        Ok(UnitVector::mean(self.each(&passages).await?.into_iter().zip(weights)).into_values())
    }

    pub(super) async fn each(&self, passages: &[String]) -> Result<Vec<UnitVector>> {
        Ok(self.ask(passages).await?.into_iter().map(UnitVector::new).collect())
    }

    /// As [`Self::each`], but a passage that the model refuses has the reason in place of a vector.
    pub(super) async fn each_or_refusal(
        &self,
        passages: &[String],
    ) -> Result<Vec<Result<UnitVector, String>>> {
        let vectors = self.batch(passages, true).await?;
        Ok(vectors.into_iter().map(|vector| vector.map(UnitVector::new)).collect())
    }

    async fn ask(&self, passages: &[String]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::with_capacity(passages.len());
        for batch in passages.chunks(BATCH) {
            for vector in self.batch(batch, false).await? {
                vectors.push(vector.map_err(ServiceError::Failed)?);
            }
        }
        let is_even = vectors.iter().all(|vector| vector.len() == vectors[0].len());
        if is_even { Ok(vectors) } else { Err(self.size_mismatch()) }
    }

    /// Embeds a batch, and halves it whenever it is refused, because endpoints have unpublished
    /// limits on the number and length of passages. If a single passage is still refused, the
    /// answers end with that refusal, unless `continue_on_refusal` is set.
    async fn batch(&self, passages: &[String], continue_on_refusal: bool) -> Result<Vec<Answer>> {
        let refusal = match self.request(passages).await {
            Err(ServiceError::InvalidArgument(refusal)) => refusal,
            answer => return Ok(answer?.into_iter().map(Ok).collect()),
        };
        if let [passage] = passages {
            return Ok(vec![Box::pin(self.in_halves(passage, refusal)).await?]);
        }
        let (first, second) = passages.split_at(passages.len() / 2);
        let mut answers = Box::pin(self.batch(first, continue_on_refusal)).await?;
        if continue_on_refusal || answers.iter().all(Result::is_ok) {
            answers.extend(Box::pin(self.batch(second, continue_on_refusal)).await?);
        }
        Ok(answers)
    }

    /// Embeds each half of a passage that was refused, and returns the mean of the two vectors.
    async fn in_halves(&self, passage: &str, refusal: String) -> Result<Answer> {
        if passage.len() <= SHORTEST_SPLIT_BYTES {
            return Ok(Err(refusal));
        }
        let (first, second) = passage.split_at(passage.floor_char_boundary(passage.len() / 2));
        let mut halves = Vec::new();
        for half in [first.trim(), second.trim()].into_iter().filter(|half| !half.is_empty()) {
            match self.batch(&[half.to_owned()], false).await?.swap_remove(0) {
                Ok(vector) => halves.push((UnitVector::new(vector), half.len())),
                refused => return Ok(refused),
            }
        }
        Ok(Ok(UnitVector::mean(halves.into_iter()).into_values()))
    }

    async fn request(&self, passages: &[String]) -> Result<Vec<Vec<f32>>> {
        let bytes = passages.iter().map(String::len).sum();
        let vectors = self.provider.embed(self.caller, passages);
        let vectors = self.budgets.spend_for(self.caller, bytes, vectors, |_| 0).await?;
        if vectors.len() != passages.len() {
            Err(self.invalid_answer(&format!(
                "{} vectors for {} texts",
                vectors.len(),
                passages.len()
            )))
        } else if vectors.iter().any(Vec::is_empty) {
            Err(self.invalid_answer("an empty vector"))
        } else if !vectors.iter().flatten().all(|value| value.is_finite()) {
            Err(self.invalid_answer("a value that is not a finite number"))
        } else {
            Ok(vectors)
        }
    }

    pub(super) fn size_mismatch(&self) -> ServiceError {
        self.invalid_answer("vectors of different sizes")
    }

    fn invalid_answer(&self, answer: &str) -> ServiceError {
        ServiceError::Failed(format!(
            "the model {} gave {answer}; check that it is an embedding model",
            quoted(self.model())
        ))
    }
}
