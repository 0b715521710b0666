// A read that costs more than the page's usual one, and is therefore repeated less often.

const REST_PER_WORK = 20;

export class Paced {
  #answer = null;
  #version = null;
  #due = 0;
  #leastRest;

  constructor(leastRestMs = 3000) {
    this.#leastRest = leastRestMs;
  }

  /** The answer of `read`, or the last one while `version` is the same or it is too soon. `asked` reads at once. */
  get(version, asked, read) {
    if (!asked && this.#answer && (version === this.#version || performance.now() < this.#due)) return this.#answer;
    const start = performance.now();
    this.#version = version;
    const answer = (this.#answer = read());
    answer.then(
      () => (this.#due = performance.now() + Math.max(this.#leastRest, REST_PER_WORK * (performance.now() - start))),
      () => this.#answer === answer && (this.#answer = null),
    );
    return answer;
  }
}
