// npm run test:mutants
// Shows that the simulator can fail: removes each safety rule in turn, and expects to be caught.
const { spawnSync } = require('node:child_process');
const { mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const path = require('node:path');
const { ROOT } = require('./build/manifest');
const { buildNativeTests } = require('./build/native-tests');

const WITH_SPOOL = 'Simulator.KeepsEveryPromiseWithASpool';
const WITHOUT_SPOOL = 'Simulator.KeepsEveryPromiseUnderFaults';

const MUTANTS = [
  {
    rule: 'One batch in flight until the leader has acknowledged one',
    file: 'producer/send/sequencer.cpp',
    code: 'context_.now < state.pipelining_until',
    mutation: 'true',
  },
  {
    rule: 'A batch that may be stored is never renumbered',
    file: 'producer/send/sequencer.cpp',
    code: 'batch.sequence_status.in_doubt || batch.sequence_status.overtaken',
    mutation: 'batch.sequence_status.overtaken',
  },
  {
    rule: '"Possibly persisted" outlasts a later refusal',
    file: 'producer/send/result_handler.cpp',
    code: 'if (appended) batch.note_possibly_persisted();',
    mutation: 'appended ? batch.note_possibly_persisted() : void(batch.outcome = {});',
  },
  {
    rule: 'Without numbers, the default producer keeps one batch in flight',
    file: 'producer/send/sequencer.cpp',
    code: 'return has_fallen_back ||',
    mutation: 'return (has_fallen_back && partition.index < 0) ||',
  },
  {
    rule: 'The default producer warns before it risks a repeat',
    file: 'producer/send/sequencer.cpp',
    code: '    log_repeat(partition, *batch, error);',
    mutation: '    if (context_.journal->keeps_messages()) log_repeat(partition, *batch, error);',
  },
  {
    rule: 'A later batch may prove that one which a restarted broker forgot is stored',
    file: 'producer/send/storage_proof.cpp',
    code: 'return status.awaits_proof;',
    mutation: 'return status.awaits_proof = false;',
  },
  {
    rule: 'One failed message forces an abort',
    file: 'producer/send/partition_queues.cpp',
    code: 'if (batch.outcome.failed()) session_.batch_failed(batch);',
    mutation: '(void)batch;',
  },
  {
    rule: 'A classic transaction with a lost reply is followed by a new epoch',
    file: 'producer/transactions/transactional_requests.cpp',
    code: 'if (current_.reply_lost) renewal_ = Renewal::Wanted;',
    mutation: '',
  },
  {
    rule: 'The end of a lease queues the entries that no sweep has seen',
    file: 'producer/queue/rings.cpp',
    code: 'while (head_ < tail) {',
    mutation: 'while (head_ < tail && !last) {',
  },
  {
    rule: 'An entry leaves its ring only once it is in a batch',
    file: 'producer/queue/rings.cpp',
    code: 'head_ = starts[placed];',
    mutation: 'head_ = starts[count];',
  },
  {
    rule: "A ring's entries are dated when they are seen, also after a pause",
    file: 'producer/queue/rings.cpp',
    code: 'message.enqueued_at = context_.now;',
    mutation: 'message.enqueued_at = is_leased_ ? rings_[sender].leased_at : context_.now;',
  },
  {
    rule: 'A topic is kept while its sequence numbers count',
    file: 'producer/queue/topic_lifetimes.cpp',
    code: 'return identity.valid() &&',
    mutation: 'return identity.valid() && topic.users < 0 &&',
  },
  {
    rule: "A spool stores a batch's number before it is sent",
    file: 'producer/spool/spool.cpp',
    code: 'if (!batch.has_sequence()) return true;',
    mutation: 'if (batch.attempts == 0 || !batch.has_sequence()) return true;',
  },
  {
    rule: 'With queue.spool.sync.ms=0, a batch waits for its number to be synced',
    file: 'producer/spool/spool.cpp',
    code: 'return store_.is_durable(batch.number_receipt);',
    mutation: 'return batch.number_receipt > 0;',
  },
  {
    rule: 'The end of a producer leaves its messages in the spool',
    file: 'producer/spool/spool.cpp',
    code: 'return keep_for_next_producer(batch);',
    mutation: 'store_.settle(serials, 0); return keep_for_next_producer(batch);',
  },
  {
    rule: 'Nothing deliverable is dropped: a denied topic is no fault of its records',
    file: 'producer/spool/spool.cpp',
    code: 'error == Code::RecordListTooLarge;',
    mutation: 'error == Code::RecordListTooLarge || error == Code::TopicAuthorizationFailed;',
  },
  {
    rule: 'A refused record stays on the disk',
    file: 'producer/spool/spool.cpp',
    code: 'store_.set_aside(serials, {error, outcome.detail});',
    mutation: 'store_.settle(serials, 0);',
  },
  {
    rule: 'A new message does not pass those on the disk',
    file: 'producer/spool/replay/replay.cpp',
    code: 'line->on_disk.empty() && topic.barrier()',
    mutation: 'topic.barrier()',
  },
  {
    rule: 'A healthy partition makes progress, whatever memory the stuck ones hold',
    file: 'producer/spool/replay/schedule.cpp',
    code: 'if (is_starving) starving_',
    mutation: 'if (is_starving && at == 0) starving_',
  },
  {
    rule: 'A stuck partition takes only the room of its own messages',
    file: 'producer/spool/store/packer.cpp',
    code: 'if (members_.empty()) return;',
    mutation: 'if (!job_) return;',
  },
  {
    rule: 'A message is placed again if its partition is gone',
    file: 'producer/spool/replay/placement.cpp',
    code: 'topic.moves_unroutable = true;',
    mutation: 'topic.moves_unroutable = false;',
  },
  {
    rule: "A segment's name is synced with its messages",
    file: 'producer/spool/store/syncer.cpp',
    code: 'if (names_changed) disk->sync_directory();',
    mutation: '(void)names_changed;',
  },
  {
    rule: 'A sync that is running does not answer for later messages',
    file: 'producer/spool/store/syncer.cpp',
    code: 'is_covered = written_.empty() && started_at_ != kNever;',
    mutation: 'is_covered = started_at_ != kNever;',
  },
  {
    rule: 'A sync that failed is not reported as a success',
    file: 'producer/spool/store/syncer.cpp',
    code: 'std::optional(Code::LocalFs)',
    mutation: 'std::optional(Code::NoError)',
  },
  {
    rule: 'What a failed sync has left is written again',
    file: 'producer/spool/store/syncer.cpp',
    code: '{ disk.write_again(file.name); }',
    mutation: '{}',
  },
  {
    rule: 'A full disk is drained without a record of the progress',
    file: 'producer/spool/store/store.cpp',
    code: 'syncer_.has_failed_again() || progress_.has_failed();',
    mutation: 'false;',
  },
  {
    rule: 'A message whose write failed is refused',
    file: 'producer/spool/store/store.cpp',
    code: 'if (!segment.mapping->is_sound()) {',
    mutation: 'if (!segment.mapping->is_sound() && segment.number == 0) {',
  },
  {
    rule: 'A read that fails is tried again before its messages count as lost',
    file: 'producer/spool/replay/section_reader.cpp',
    code: 'if (fault->is_total) return fault->error;',
    mutation: 'if (fault->is_total) return std::nullopt;',
  },
  {
    rule: 'A missing file is reported',
    file: 'producer/spool/store/found_segments.cpp',
    code: 'if (progress.has_records()) report_missing();',
    mutation: '',
  },
  {
    rule: 'A frame counts only if its checksum holds',
    file: 'producer/spool/format/format.cpp',
    code: '== checksum_of_frame(frame, body_bytes, seed);',
    mutation: '!= 0;',
  },
];

/**
 * Runs the simulator, and returns its complaint about the first seed that fails.
 * @param {string} mutantFile Empty for the code as it is.
 * @param {string} tests A GoogleTest filter.
 */
function firstViolation(mutantFile, tests) {
  const folder = buildNativeTests('none', {
    SHIM_SANITIZER: 'none',
    SHIM_TEST_FILES: 'simulator',
    SHIM_MUTANT: mutantFile,
  });
  const { status, stdout, stderr } = spawnSync(
    path.join(folder, 'shim_tests'),
    [`--gtest_filter=${tests}`],
    // The rarest mutant, a power cut between a send and its sync, shows in one seed of about 600.
    { encoding: 'utf8', env: { ...process.env, SIMULATOR_SEEDS: '4000' } },
  );
  const violation = /^SIMULATOR_SEED=.*/m.exec(stdout)?.[0];
  if (status !== 0 && !violation) throw new Error(`The simulator crashed:\n${stdout}${stderr}`);
  return violation;
}

const unprovoked = firstViolation('', `${WITH_SPOOL}:${WITHOUT_SPOOL}`);
if (unprovoked) throw new Error(`The simulator fails without any mutation: ${unprovoked}`);

const folder = path.join(ROOT, 'out', 'mutants');
mkdirSync(folder, { recursive: true });
const verdicts = MUTANTS.map(({ rule, file, code, mutation }) => {
  const parts = readFileSync(path.join(ROOT, 'native', file), 'utf8').split(code);
  if (parts.length !== 2) throw new Error(`${file} must have this exactly once: ${code}`);
  const mutantFile = path.join(folder, 'mutant.cpp');
  writeFileSync(mutantFile, parts.join(mutation));
  const violation = firstViolation(
    mutantFile,
    file.includes('/spool/') ? WITH_SPOOL : WITHOUT_SPOOL,
  );
  if (!violation) process.exitCode = 1;
  return violation ? `caught    ${rule}\n          ${violation}` : `SURVIVED  ${rule}`;
});
console.log(`\n${verdicts.join('\n')}`);
