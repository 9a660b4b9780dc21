/**
 * Keeps the last answer, for a reading that several guards ask for in a row. Facts are laid out
 * afresh for each step and never changed, so the same object gives the same answer.
 */
export function remembered<Facts extends object, Answer>(
  read: (facts: Facts) => Answer,
): (facts: Facts) => Answer {
  let lastFacts: Facts | undefined;
  let lastAnswer: Answer;
  return (facts) => {
    if (facts !== lastFacts) {
      lastAnswer = read(facts);
      lastFacts = facts;
    }
    return lastAnswer;
  };
}
