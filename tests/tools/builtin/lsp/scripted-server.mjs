// A server for what a healthy real one cannot show: it pushes diagnostics, and hangs or dies on cue.
// Its hover tells who it is.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import rpc from 'vscode-jsonrpc/node.js';

const channel = rpc.createMessageConnection(process.stdin, process.stdout);
// Like a careless server, it leaves a child behind and does not end with its input.
const child = spawn('sleep', ['600'], { stdio: 'ignore' });
const id = randomUUID();
let text = '';

function check({ uri, version }, content) {
  text = content;
  if (text.includes('silent')) return;
  const diagnostics = text.includes('bad')
    ? [{ range: { start: { line: 0, character: 2 } }, severity: 2, message: 'Bad' }]
    : [];
  void channel.sendNotification('textDocument/publishDiagnostics', { uri, version, diagnostics });
  const late = [{ range: { start: { line: 0, character: 0 } }, message: 'Of an older version' }];
  void channel.sendNotification('textDocument/publishDiagnostics', {
    uri,
    version: version - 1,
    diagnostics: late,
  });
}

function canWrite(path) {
  try {
    writeFileSync(path, '');
    return true;
  } catch {
    return false;
  }
}

channel.onRequest('initialize', () => ({ capabilities: { textDocumentSync: 1, hoverProvider: true } }));
channel.onRequest('shutdown', () => null);
channel.onNotification('exit', () => process.exit());
channel.onNotification('textDocument/didOpen', ({ textDocument }) => check(textDocument, textDocument.text));
channel.onNotification('textDocument/didChange', (change) =>
  check(change.textDocument, change.contentChanges[0].text),
);
channel.onRequest('textDocument/hover', async () => {
  if (text.includes('hang')) await new Promise(() => {});
  if (text.includes('crash')) {
    console.error('Out of cheese');
    process.exit(3);
  }
  const [setting] = await channel.sendRequest('workspace/configuration', { items: [{ section: 'a.b' }] });
  const facts = {
    id,
    pid: process.pid,
    child: child.pid,
    env: process.env,
    setting,
    wrote: canWrite('frozen/x'),
  };
  return { contents: JSON.stringify(facts) };
});
channel.listen();
