// One producer's batches and markers, in any order, on the log of a partition's leader.

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.*;
import org.apache.kafka.server.common.RequestLocal;
import org.apache.kafka.storage.internals.log.*;

final class LeaderHistory {
  private static final long PRODUCER = 7;

  private final Random random;
  private final UnifiedLog log;
  /** Numbered as they first appear. */
  private final List<VerificationGuard> guards =
      new ArrayList<>(List.of(VerificationGuard.SENTINEL));
  private int epoch;
  private int sequence = 0;

  LeaderHistory(Random random, World world) {
    this.random = random;
    log = world.log;
    epoch = random.nextInt(5) == 0 ? Short.MAX_VALUE - 2 : 1;
  }

  void play() {
    System.out.println("history ->");
    int usualVersion = random.nextInt(2) * 2;
    for (int step = 0; step < 40; step++) {
      short claimedEpoch = (short) Math.min(near(epoch), Short.MAX_VALUE);
      int claimedSequence = near(sequence);
      short version = (short) (random.nextInt(8) == 0 ? 2 - usualVersion : usualVersion);
      try {
        switch (random.nextInt(7)) {
          case 0, 1 -> verify(claimedEpoch, claimedSequence, version);
          case 2, 3, 4, 5 -> append(claimedEpoch, claimedSequence);
          default -> mark(claimedEpoch, version);
        }
      } catch (ApiException refusal) {
        System.out.println(Errors.forException(refusal).name());
      }
    }
  }

  private int near(int usual) {
    return random.nextInt(3) > 0 ? usual : Math.max(0, usual + random.nextInt(3) - 1);
  }

  private void verify(short claimedEpoch, int claimedSequence, short version) {
    System.out.printf("verify %d %d %d -> ", claimedEpoch, claimedSequence, version);
    var guard = log.maybeStartTransactionVerification(
        PRODUCER, claimedSequence, claimedEpoch, version == 2);
    if (!guards.contains(guard)) guards.add(guard);
    System.out.println("guard " + guards.indexOf(guard));
  }

  private void append(short claimedEpoch, int claimedSequence) {
    int guard = random.nextInt(6) == 0 ? random.nextInt(guards.size()) : guards.size() - 1;
    boolean isTransactional = random.nextInt(12) > 0;
    System.out.printf("append %d %d %d %d -> ", claimedEpoch, claimedSequence,
        isTransactional ? 1 : 0, guard);
    var record = new SimpleRecord(1, new byte[0]);
    var batch = isTransactional
        ? MemoryRecords.withTransactionalRecords(
              Compression.NONE, PRODUCER, claimedEpoch, claimedSequence, record)
        : MemoryRecords.withIdempotentRecords(
              Compression.NONE, PRODUCER, claimedEpoch, claimedSequence, record);
    if (store(batch, AppendOrigin.CLIENT, guards.get(guard), (short) -1)) {
      epoch = claimedEpoch;
      sequence = claimedSequence + 1;
    }
  }

  private void mark(short claimedEpoch, short version) {
    short markedEpoch = (short) Math.min(claimedEpoch + version / 2, Short.MAX_VALUE);
    int coordinatorEpoch = near(1);
    System.out.printf("mark %d %d %d -> ", markedEpoch, coordinatorEpoch, version);
    var marker = new EndTransactionMarker(ControlRecordType.COMMIT, coordinatorEpoch);
    store(MemoryRecords.withEndTransactionMarker(1, PRODUCER, markedEpoch, marker),
        AppendOrigin.COORDINATOR, VerificationGuard.SENTINEL, version);
    if (markedEpoch != epoch) sequence = 0;
    epoch = markedEpoch;
  }

  /** Gives false for a duplicate. */
  private boolean store(
      MemoryRecords batch, AppendOrigin origin, VerificationGuard guard, short version) {
    long end = log.logEndOffset();
    var stored = log.appendAsLeader(batch, 0, origin, RequestLocal.noCaching(), guard, version);
    System.out.println("offset " + stored.firstOffset());
    return log.logEndOffset() > end;
  }
}
