// The types that the pages' JSDoc comments name. The data is that of agent/history/shapes.py;
// a field that is optional here is one that the report leaves out.

type Role = "user" | "agent" | "bot";
type Severity = "info" | "warning" | "critical";
type Level = "critical" | "warning" | "watch" | "calm";
type Ending = "recovered" | "handled" | "replaced";
type Mood = "unhappy" | "neutral" | "pleased";
type Moment = string | number;
type Scores = Record<string, number>;

interface Emotion {
  emotion: string;
  confidence: number;
  valence: number;
  truncated: boolean;
  risk?: number | null;
  scores?: Scores;
}

interface Cause {
  cause: string;
  confidence: number;
  evidence: { message_id: string; weight: number }[];
  scores?: Scores;
}

interface Correction {
  needed_someone?: boolean | null;
  emotion?: string | null;
  cause?: string | null;
}

interface Line {
  message_id: string;
  speaker: string;
  speaker_id: string;
  role: Role;
  text: string;
  timestamp: Moment | null;
  emotion: Emotion | null;
  cause: Cause | null;
  mood: Mood;
  need: number;
  signals: string[];
  topics: string[];
  clipped?: boolean;
  deleted?: boolean;
  edited?: boolean;
  status?: "pending" | "analysed" | "failed";
  correction?: Correction | null;
}

interface Alert {
  message_id: string;
  rule: string;
  also: string[];
  severity: Severity;
  summary: string;
  incident: { id: string; step: string; person_id: string; role: Role; reasons: string[] } | null;
  closed: Ending | null;
}

interface RaisedAlert extends Alert {
  id: string;
  conversation_id: string;
  raised: string;
  evidence: { quote: string }[];
  tags?: Record<string, string>;
  useful?: boolean | null;
}

interface Person {
  name: string;
  id: string;
  role: Role;
  level: Level;
  incident: string | null;
  ended: Ending | null;
  reasons: string[];
  message_id: string | null;
  preview: string;
  emotion: string | null;
  valence: number | null;
  cause: string | null;
  cause_message_id: string | null;
  risk: number | null;
  need: number;
  needs: number[];
  last_mood: Mood;
}

interface Summary {
  conversation_id: string;
  level: Level;
  turns: number;
  is_group: boolean;
  tags: Record<string, string>;
  people: Person[];
  topics?: string[];
  handled?: boolean;
}

interface Conversation extends Summary {
  messages: Line[];
  alerts: Alert[];
}

/** A conversation as a list shows it. The first of `people` is the one whom the row is about. */
interface Row {
  summary: Summary;
  people: Person[];
  aside: string;
}

interface Speaker {
  key: string;
  name: string;
  role: Role;
  shape: string;
  colour: string;
  leading: boolean;
}

/** What a page adds to the parts of a transcript. */
interface Extras {
  person?: (person: Person, conversation: Conversation) => Child;
  message?: (line: Line) => Child;
  alert?: (alert: Alert) => Child;
}

type Place = Record<string, string | undefined>;
type Clock = Record<"time" | "day" | "date" | "month" | "full", (moment: Moment) => string>;
type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>;
type TagOf<Name> = Name extends `${infer Tag}.${string}` ? Tag : Name;
type ElementOf<Name> =
  TagOf<Name> extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[TagOf<Name>] : HTMLElement;

// The dashboard.

interface LiveSummary extends Summary {
  updated: string;
  rank: number;
  speakers: string[];
}

interface Changes {
  conversations: LiveSummary[];
  removed: string[];
  alerts?: RaisedAlert[] | null;
}

interface Platform {
  name: string;
  state: "connecting" | "connected" | "refused" | "webhook";
  problem: string | null;
  last_message: string | null;
}

interface Total {
  start: string;
  tag: string | null;
  conversations: number;
  needed_someone: number;
  share_needed: number | null;
  incidents: number;
  handled: number;
  recovered: number;
  median_seconds_until_handled: number | null;
  reasons: Scores;
  causes: Scores;
  topics: Scores;
}

interface Totals {
  since: string;
  until: string;
  tags: Record<string, string[]>;
  totals: Total[];
}

interface RuleShare {
  rule: string;
  alerts: number;
  useful: number;
  not_useful: number;
  share_useful: number | null;
}

// The report.

interface RecordedLine extends Line {
  timestamp: number | null;
  emotion: Emotion;
  alerts: Alert[];
  /** How far into its conversation it stands, from 0 to 1. */
  progress: number;
}

interface Recorded extends Conversation {
  messages: RecordedLine[];
  ended_unhappy: boolean;
  turned_around: boolean;
}

interface Recording {
  sources: string[];
  rules: { name: string; severity: Severity }[];
  topics: string[];
  model: string;
  version: string;
  notes: string[];
  hasUsers: boolean;
  /** The first and the last time, if any message has one. */
  span: number[];
  conversations: Recorded[];
}

/** What lies within the chosen period of one conversation. The figures count the `judged` lines. */
interface Part {
  conversation: Recorded;
  lines: RecordedLine[];
  judged: RecordedLine[];
  alerts: Alert[];
  people: Person[];
}

interface Scope {
  /** The period and the tag, as they stand in the address. */
  place: Place;
  parts: Part[];
  judged: RecordedLine[];
  /** With few conversations, as in the export of one group chat, shares of them say nothing. */
  hasMany: boolean;
}
