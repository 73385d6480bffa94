package dev.sluice;

import dev.sluice.v1.Report;
import dev.sluice.v1.Warning;
import java.lang.System.Logger.Level;
import java.util.LinkedHashSet;
import java.util.Set;

/** Logs the warnings in reports, which a service would otherwise never see. */
final class Warnings {
  /** Past this many distinct warnings the oldest is forgotten, and may be logged again. */
  private static final int REMEMBERED = 1000;

  private static final System.Logger LOGGER = System.getLogger("dev.sluice");
  private static final Set<String> LOGGED = new LinkedHashSet<>();

  private Warnings() {}

  /** Logs each summary once for the process. A warning's message may quote records. */
  static void log(Report report) {
    for (Warning warning : report.getWarningsList()) {
      String step = warning.getStep().isEmpty() ? "" : "step " + warning.getStep() + ": ";
      String line = step + warning.getSummary();
      if (isNew(line)) {
        LOGGER.log(Level.WARNING, line);
      }
    }
  }

  private static synchronized boolean isNew(String line) {
    boolean isNew = LOGGED.add(line);
    if (LOGGED.size() > REMEMBERED) {
      LOGGED.remove(LOGGED.iterator().next());
    }
    return isNew;
  }
}
