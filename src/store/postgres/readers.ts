import type { Statement } from '../precompiled.js';
import type { Answer, Command } from './batch.js';
import { ConnectionLost } from './connection.js';
import type { Pool } from './pool.js';

const MOST_IN_A_BATCH = 32;

interface Gathering {
  commands: Command[];
  answers: Promise<Answer[]>;
}

/** Reads outside any write. Those of every step are short, so the ones that wait for a connection share its round trip. */
export class Readers {
  #gathering: Gathering | undefined;

  constructor(private readonly pool: Pool) {}

  async read({ sql, parameters, isFrequent }: Statement): Promise<Answer> {
    const command = { sql, parameters, isFrequent };
    if (!isFrequent) return this.#readAlone(command);
    const { commands, answers } = (this.#gathering ??= this.#gather());
    const count = commands.push(command);
    if (count === MOST_IN_A_BATCH) this.#gathering = undefined;
    try {
      return (await answers)[count - 1] as Answer;
    } catch (error) {
      if (error instanceof ConnectionLost || commands.length === 1) throw error;
      // The fault may be another's.
      return this.#readAlone(command);
    }
  }

  #gather(): Gathering {
    const commands: Command[] = [];
    const stop = (): void => {
      if (this.#gathering?.commands === commands) this.#gathering = undefined;
    };
    const answers = this.pool.use((connection) => (stop(), connection.send(commands))).finally(stop);
    return { commands, answers };
  }

  async #readAlone(command: Command): Promise<Answer> {
    const [answer] = await this.pool.use((connection) => connection.send([command]));
    return answer as Answer;
  }
}
