const MAX_KEY_CHARS = 2048;

/** Recent answers of a pure function, for texts that come again and again. Never change one. */
export class Memo<Answer> {
  private readonly answers = new Map<string, Answer>();

  /** Past `maxAnswers` it starts afresh. */
  constructor(private readonly maxAnswers = 1024) {}

  answer(key: string, workOut: (key: string) => Answer): Answer {
    if (key.length > MAX_KEY_CHARS) return workOut(key);
    const { answers } = this;
    const known = answers.get(key);
    if (known !== undefined || answers.has(key)) return known as Answer;
    if (answers.size === this.maxAnswers) answers.clear();
    const answer = workOut(key);
    answers.set(key, answer);
    return answer;
  }
}
