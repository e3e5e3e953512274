import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import Database from 'libsql';

const PAGE = 4096;

function overwrite(file: string, offset: number, length: number) {
  writeFileSync(file, readFileSync(file).fill(0xa5, offset, offset + length), { flag: 'r+' });
}

/** Each harms an SQLite file that nobody has open. `table` is one that has rows. */
export const DAMAGE: Record<string, (file: string, table: string) => void> = {
  'a garbage header': (file) => overwrite(file, 0, 100),
  'half its length': (file) => truncateSync(file, Math.floor(readFileSync(file).length / 2)),
  'no bytes left': (file) => truncateSync(file),
  'a bad page': (file, table) => {
    const database = new Database(`file:${file}?immutable=1`);
    const roots = database.prepare('select rootpage from sqlite_master where tbl_name = ? and rootpage > 0');
    for (const [page] of roots.raw().all([table]) as [number][]) overwrite(file, (page - 1) * PAGE, PAGE);
    database.close();
  },
};

/** Moves the log into the file, so that harm to the file is not hidden by it. */
export function checkpoint(file: string) {
  const database = new Database(file);
  database.exec('pragma busy_timeout = 10000; pragma wal_checkpoint(truncate)');
  database.close();
}
