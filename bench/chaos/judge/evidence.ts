import type { Entry } from '../ledger.js';
import { scenariosOf } from '../load/load.js';
import type { Stage } from '../load/world.js';
import { judgeCall, timesRun } from './calls.js';
import { judgeParts } from './parts.js';

export function judgeEvidence(stage: Stage, rejections: string[]): void {
  const { run, model } = stage;
  const entries = run.ledger.entries();
  const bySubject = new Map<string, Entry[]>();
  for (const entry of entries) bySubject.set(entry.subject, [...(bySubject.get(entry.subject) ?? []), entry]);
  const kills = (bySubject.get('worker') ?? []).filter(({ what }) => what === 'kill');

  const hadEffect = new Set<string>();
  for (const call of run.calls.values()) {
    const { id, name, result } = call;
    const own = bySubject.get(id) ?? [];
    const runs = timesRun(call, own);
    if (runs > 0) hadEffect.add(id);
    run.count('Calls that took effect', name, Math.min(runs, 1));
    run.count('Hooks run', name, own.filter(({ what }) => what === 'pre' || what === 'post').length);
    if (result?.isError)
      run.count('Calls that did not succeed', /interrupted/.test(result.text) ? 'interrupted' : call.fate);
    const breach = judgeCall(call, own, kills);
    const lines = own.map(({ what, line }) => `${what}@${line}`).join(' ');
    if (breach)
      run.report(
        breach,
        `${name} ${id} ran ${runs} times [${lines}]; result: ${JSON.stringify(result?.text)}`,
      );
  }

  for (const rejection of rejections) run.report('invalid transcript', rejection);
  for (const { id, calls, transcript } of model.conversations.values()) {
    const began = (call: string): boolean => Boolean(model.conversations.get(call)?.transcript.text);
    for (const call of calls.filter((it) => hadEffect.has(it) || began(it)))
      if (!transcript.text.includes(`"${call}"`))
        run.report('lost result', `${call} ran, but is not in ${id}`);
  }
  judgeParts(run, entries);
  judgeWork(stage, entries, hadEffect.size);
}

/** A run in which nothing happens proves nothing. */
function judgeWork(stage: Stage, entries: Entry[], effects: number): void {
  const { run, hosts } = stage;
  const ended = new Set(entries.filter(({ what }) => what === 'end').map(({ subject }) => subject));
  const running = new Set<string>();
  const [hit, frozen] = [new Set<string>(), new Set<number>()];
  let [faults, hasMoved] = [0, false];
  for (const { what, subject, pid } of entries) {
    if (what === 'begin' && ended.has(subject)) running.add(subject);
    if (what === 'end') running.delete(subject);
    if (what === 'thaw' || what === 'kill') frozen.delete(pid);
    hasMoved ||= ['begin', 'end', 'pre', 'post'].includes(what);
    if (what !== 'kill' && what !== 'freeze' && what !== 'cut') continue;
    faults += 1;
    run.count('Of the faults', 'hit while a call ran', Number(running.size > 0));
    run.count('Of the faults', 'followed new work', Number(hasMoved));
    run.count('Of the faults', 'came while another process was frozen', Number(frozen.size > 0));
    for (const id of running) hit.add(id);
    if (what === 'freeze') frozen.add(pid);
    hasMoved = false;
  }
  run.count('Calls that ran across a fault', 'and ended', hit.size);
  if (effects < faults || (faults >= 10 && hit.size === 0))
    run.report('too little work', `${effects} calls took effect in ${faults} faults, ${hit.size} across one`);
  for (const name of scenariosOf(stage))
    if (!run.counts.get('Scenarios ended')?.has(name)) run.report('too little work', `no ${name} ended`);
  for (const { name } of hosts)
    if (!run.counts.get('Of the scenarios, by host')?.has(name))
      run.report('too little work', `nothing ended on ${name}`);
}
