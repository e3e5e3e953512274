import type { VNode } from 'preact';
import type { ApprovalView } from '../../src/client/index.js';
import { Notice } from '../ui/badge.js';
import { Prose, Text } from '../ui/text.js';

type Question = NonNullable<ApprovalView['questions']>[number];

export interface Draft {
  chosen: string[];
  own: string;
}

const BLANK: Draft = { chosen: [], own: '' };

/** By the text of the question. Undefined until each has an answer. */
export function answersOf(questions: Question[], drafts: Draft[]): Record<string, string> | undefined {
  const entries = questions.map(({ question }, at) => {
    const { chosen, own } = drafts[at] ?? BLANK;
    return [question, [...chosen, own.trim()].filter(Boolean).join(', ')] as const;
  });
  return entries.every(([, answer]) => answer) ? Object.fromEntries(entries) : undefined;
}

interface Props {
  request: ApprovalView;
  drafts: Draft[];
  /** Absent if the person cannot answer. */
  onChange?: (drafts: Draft[]) => void;
}

export function Questions({ request: { questions = [], input }, drafts, onChange }: Props): VNode {
  // An MCP server sends a message along with its form.
  const { message } = (input ?? {}) as { message?: unknown };
  const all = questions.map((_, at) => drafts[at] ?? BLANK);
  return (
    <>
      {typeof message === 'string' && <Prose value={message} />}
      {questions.map((asked, at) => (
        <Choices
          key={at}
          name={`question-${at}`}
          asked={asked}
          draft={all[at]!}
          onChange={onChange && ((draft) => onChange(all.with(at, draft)))}
        />
      ))}
    </>
  );
}

/** The questions of a request that has ended, with the answers that the agent got. */
export function Answers({ request: { questions = [], decision, status } }: { request: ApprovalView }): VNode {
  const answers = new Map(Object.entries((status === 'approved' && decision?.answers) || {}));
  return (
    <>
      {questions.map(({ question }, at) => (
        <div key={at} class="stack answered">
          <Prose value={question} />
          {answers.has(question) && (
            <Notice tone="accent">
              <Prose value={answers.get(question) ?? ''} />
              <span class="small">
                <Text value={`Answered by ${decision?.by}`} />
              </span>
            </Notice>
          )}
        </div>
      ))}
    </>
  );
}

function Choices({
  name,
  asked,
  draft,
  onChange,
}: {
  name: string;
  asked: Question;
  draft: Draft;
  onChange?: (draft: Draft) => void;
}): VNode {
  const { question, options, multiSelect } = asked;
  const { chosen, own } = draft;

  function choose(label: string): void {
    const toggled = chosen.includes(label) ? chosen.filter((it) => it !== label) : [...chosen, label];
    onChange?.(multiSelect ? { chosen: toggled, own } : { chosen: [label], own: '' });
  }

  const prompt = options.length > 0 ? 'Or in your own words' : 'Your answer';
  return (
    <fieldset class="question" disabled={!onChange}>
      <legend class="prose">
        <Text value={question} />
      </legend>
      {options.map(({ label, description }) => (
        <label key={label} class="choice">
          <input
            type={multiSelect ? 'checkbox' : 'radio'}
            name={name}
            checked={chosen.includes(label)}
            onChange={() => choose(label)}
          />
          <span>
            <Text value={label} />{' '}
            <span class="muted">
              <Text value={description} />
            </span>
          </span>
        </label>
      ))}
      {onChange && (
        <input
          type="text"
          aria-label={prompt}
          placeholder={prompt}
          maxLength={10_000}
          value={own}
          onInput={(event) => onChange({ chosen: multiSelect ? chosen : [], own: event.currentTarget.value })}
        />
      )}
    </fieldset>
  );
}
