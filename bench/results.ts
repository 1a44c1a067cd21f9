// A case's raw figures, and how they are kept on disk between commands.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CASES, type Case } from './cases';
import { CONTENDERS } from './clients';
import { medians, type FiguresByClient } from './figures';

/** What one command measured in one case. */
export interface Recording {
  /** When the case began, in ISO 8601. */
  time: string;
  hardware: string;
  /** The length of a run's timed part, unless the case has its own. */
  seconds: number;
  /** The clients' full names and versions. */
  titles: string[];
  /** What was skipped or failed. */
  gaps: string[];
  /** In each round the clients ran one after another. The last round may lack some. */
  rounds: FiguresByClient[];
  /** False if the command ended during the case. */
  isComplete: boolean;
}

export interface Result extends Recording {
  benchCase: Case;
  /** Medians. */
  figures: FiguresByClient;
}

export function resultOf(benchCase: Case, recording: Recording): Result {
  const figures: FiguresByClient = {};
  for (const client of CONTENDERS) {
    const runs = recording.rounds.flatMap((round) => round[client] ?? []);
    if (runs.length > 0) figures[client] = medians(runs);
  }
  return { ...recording, benchCase, figures };
}

const fileOf = (folder: string, { name }: Case) => join(folder, `${name}.json`);

/** Replaces what the folder holds for the case. */
export function save(folder: string, benchCase: Case, recording: Recording): void {
  const file = fileOf(folder, benchCase);
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${file}.unfinished`, JSON.stringify(recording));
  renameSync(`${file}.unfinished`, file);
}

/** Every case that the folder holds, in the usual order. */
export function loadSaved(folder: string): Result[] {
  // JSON has null in the place of NaN.
  const restoreNaN = (_name: string, value: unknown) => value ?? NaN;
  return CASES.filter((benchCase) => existsSync(fileOf(folder, benchCase))).map((benchCase) => {
    const text = readFileSync(fileOf(folder, benchCase), 'utf8');
    return resultOf(benchCase, JSON.parse(text, restoreNaN) as Recording);
  });
}

/** Sentences on how the results were measured, and on what they lack. */
export function notesOn(results: Result[]): string[] {
  const distinct = (of: (result: Result) => string | string[]) => [...new Set(results.flatMap(of))];
  return [
    `Hardware: ${distinct(({ hardware }) => hardware).join('; ')}.`,
    `Each run is timed for ${distinct(({ seconds }) => String(seconds)).join(' or ')} s. ` +
      `Clients: ${distinct(({ titles }) => titles).join(', ')}.`,
    ...distinct(({ gaps }) => gaps).map((gap) => `${gap}.`),
    ...results
      .filter(({ isComplete }) => !isComplete)
      .map(({ benchCase, rounds }) => `Cut short: ${benchCase.name}, in round ${rounds.length}.`),
  ];
}
