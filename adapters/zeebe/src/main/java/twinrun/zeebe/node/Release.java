package twinrun.zeebe.node;

import java.util.Set;

/**
 * One release of Zeebe. This package names none of Zeebe's classes, so that two releases can run in
 * one process, each in a class loader of its own.
 */
public interface Release {
  /** The features of twinrun's generator that it does not have. */
  Set<String> lacks();

  /** The highest number of its column families. A later release only adds higher ones. */
  int lastFamily();

  /** Starts an engine that replays, on the rows of a snapshot unless that is null. */
  Node start(Node.Config config, String snapshot, long nowMs);

  /** Takes back an engine that is never called again, and whose store is never read again. */
  void stop(Node node);

  /** A case's file, in the form in which this release is given it. */
  String resource(String file);

  /** The partition, from 1, that holds the messages with this correlation key. */
  int partitionOf(String correlationKey, int partitions);

  /** A thread on which its engines read the controlled clock. */
  Thread newThread(Runnable work);
}
