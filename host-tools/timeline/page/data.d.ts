// What ktrdump puts into the page: one BootData for each boot. ../tables_output.cpp and
// ../report_data.cpp write it.
// Times are TSC ticks since the boot's first event. An "event" is a row of BootData.events, a
// "lane" one of BootData.lanes, and -1 is none.

/** A column of integers, packed as ../json.h describes. */
type Packed = string;

interface LaneData {
    group: "cpu"|"lock"|"thread"|"counter";
    name: string;
    detail: string;
    cpu: number;
    /** Its id, or 0. */
    thread: number;
}

interface CallerData {
    text: string;
    /** "function at file:line", from the innermost inlined frame outwards. */
    frames: string[];
}

/** Some lines round a place in the source. There are none unless that very file was at hand. */
interface ExcerptData {
    /** "file:line in function" */
    title: string;
    line: number;
    firstLine: number;
    code: string[];
    whyNone: string;
}

interface StackData {
    heading: string;
    frames: string[];
}

/** It happened at the end of its boot. */
interface CrashData {
    /** Such as "the kernel hung". */
    outcome: string;
    /** Empty, with no stack, if the kernel's report is not in the capture. */
    reason: string;
    /** The one that best explains it first. `lane` and `excerpt` are of that one. */
    stacks: StackData[];
    lane: number;
    excerpt: ExcerptData|null;
}

/** One log call, reached through one pair of callers. */
interface PathData {
    id: string;
    source: string;
    /** The "file:line" that says most to the user: a key of BootData.excerpts. */
    own: string;
    callers: (CallerData|null)[];
}

/** In nanoseconds. */
interface DurationsData {
    /** How many the trace has whole. */
    count: number;
    total: number;
    median: number;
    p99: number;
    longest: number;
    /** The event that began the longest. */
    event: number;
}

/** A row of the lock table: a lock, or one call path to it. */
interface FiguresData {
    name: string;
    /** Of a path: where caller1 makes its call. */
    source?: string;
    acquisitions: number;
    contentions: number;
    wait: DurationsData|null;
    hold: DurationsData|null;
    /** The event that took the lock which the longest wait was for. */
    blocker: number;
}

interface LockData extends FiguresData {
    kind: string;
    paths: FiguresData[];
}

/** `to` was taken while `from` was held, first at `event`. With no count, a deadlock stopped it. */
interface OrderData {
    from: string;
    to: string;
    count: number;
    event: number;
    inFinding: boolean;
}

/** One step of a story, or, if `folded` is not 0, so many that are left out. */
interface StoryLineData {
    /** Its column. */
    thread: number;
    what: string;
    source: string;
    /** Empty unless its file was at hand. */
    code: string;
    event: number;
    marked: boolean;
    folded: number;
}

interface FindingData {
    kind: string;
    summary: string;
    lines: {who: string, what: string, where: string, source: string, event: number}[];
    stacks: StackData[];
    advice: string;
    /** It has lines only in the replay of a schedule. */
    story: {threads: string[], lines: StoryLineData[]};
}

/**
 * The tables are in order of time; `samples` within each lane. `text` and `label` are rows of
 * `strings`.
 */
interface BootData {
    number: number;
    machine: string;
    hz: number;
    /** The timestamp that is time 0, which may be too large for a number. */
    origin: string;
    length: number;
    lost: number;
    strings: string[];
    spanKinds: string[];
    /** Lane N is CPU N, for each CPU. */
    lanes: LaneData[];
    paths: PathData[];
    events: Record<"time"|"index"|"cpu"|"thread"|"path"|"text", Packed>;
    spans: Record<
        "start"|"length"|"kind"|"lane"|"lock"|"label"|"first"|"last"|"cause"|"cut"|"parent",
        Packed>;
    /**
     * For a wait behind several holders, how long each held the lock. `wait` is its first event.
     */
    shares: Record<"wait"|"lane"|"length", Packed>;
    wakeups: Record<"event"|"lane"|"resumed", Packed>;
    /** Those of checked code. */
    accesses: Record<"event"|"label", Packed>;
    samples: Record<"time"|"lane"|"value", Packed>;
    /** Whether ktrdump's filters chose the events. */
    filtered: boolean;
    /** Lines of the kernel's shell, each of which may hold several. */
    commands: string[];
    excerpts: Record<string, ExcerptData>;
    crash: CrashData|null;
    locks: LockData[];
    order: OrderData[];
    findings: FindingData[];
    /** Findings that the missing events might explain away. */
    unproven: FindingData[];
    /** What the trace cannot tell: of findings, and of the lock table. */
    checkNotes: string[];
    lockNotes: string[];
    /** Where the capture is damaged, in any boot. */
    damageNotes: string[];
}
