// Reads OTLP's protobuf, by the field numbers of its specification.
import protobuf from 'protobufjs';
import type { Received } from '../support/receiver.js';

const Request = protobuf
  .parse(
    `syntax = "proto3";
    message Request { repeated ResourceSpans resources = 1; }
    message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopes = 2; }
    message Resource { repeated Pair attributes = 1; }
    message ScopeSpans { repeated Span spans = 2; }
    message Span {
      bytes trace = 1; bytes id = 2; bytes parent = 4; string name = 5;
      fixed64 start = 7; fixed64 end = 8; repeated Pair attributes = 9;
    }
    message Pair { string key = 1; Value value = 2; }
    message Value { oneof kind { string text = 1; int64 whole = 3; } }`,
  )
  .root.lookupType('Request');

export interface Span {
  trace: string;
  id: string;
  parent?: string;
  name: string;
  /** In nanoseconds. */
  start: number;
  end: number;
  /** Its own and its resource's. */
  attributes: Record<string, string | number>;
}

export function spansIn(received: Received[]): Span[] {
  const spans: Span[] = [];
  for (const { body } of received) {
    const { resources } = Request.toObject(Request.decode(body), { bytes: String, longs: Number });
    for (const { resource, scopes } of resources) {
      for (const span of scopes.flatMap((scope: { spans: object[] }) => scope.spans)) {
        const pairs = [...resource.attributes, ...span.attributes];
        const attributes = Object.fromEntries(
          pairs.map(({ key, value }) => [key, value.text ?? value.whole]),
        );
        spans.push({ ...span, attributes });
      }
    }
  }
  return spans;
}
