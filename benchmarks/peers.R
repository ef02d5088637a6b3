# Time one R peer: Rscript peers.R PEER TASK FILE [TASK FILE ...]
# Prints what peers.py prints. Every peer runs with its default settings.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
suppressMessages(library(peer, character.only = TRUE))

with_mirt <- function(task, scores) {
  scores <- scores[rowSums(!is.na(scores)) > 0, ]
  if (task == "groups") {
    last <- ncol(scores)
    common <- c("slopes", "intercepts", "free_means", "free_var")
    return(function() logLik(multipleGroup(
      scores[-last], 1, factor(scores[[last]]), itemtype = "graded", invariance = common, verbose = FALSE
    )))
  }
  free <- if (max(scores, na.rm = TRUE) > 1) "gpcm" else "2PL"
  kind <- switch(task, rasch = "Rasch", `3pl` = "3PL", graded = "graded", free)
  fit <- function(...) mirt(scores, 1, kind, verbose = FALSE, ...)
  if (task %in% c("eap", "wle")) {
    fitted <- fit()
    return(function() { fscores(fitted, toupper(task), full.scores.SE = TRUE); NaN })
  }
  if (task == "davidian") {
    return(function() max(sapply(2:10, function(d) logLik(fit(dentype = paste0("Davidian-", d))))))
  }
  function() logLik(fit(SE = task == "errors"))
}

with_tam <- function(task, scores) {
  free <- if (max(scores, na.rm = TRUE) > 1) "GPCM" else "2PL"
  fit <- function() {
    if (task == "rasch") tam.mml(scores, verbose = FALSE)
    else tam.mml.2pl(scores, irtmodel = free, verbose = FALSE)
  }
  if (task == "wle") {
    fitted <- fit()
    return(function() { tam.wle(fitted, progress = FALSE); NaN })
  }
  function() -fit()$deviance / 2
}

cat(as.character(packageVersion(peer)), "\n")
for (job in seq(2, length(arguments), by = 2)) {
  scores <- read.csv(arguments[job + 1], header = FALSE, na.strings = "nan")
  call <- (if (peer == "mirt") with_mirt else with_tam)(arguments[job], scores)
  times <- c()
  while (length(times) < 20 && sum(times) < 1) {
    times <- c(times, system.time(capture.output(height <- call()), gcFirst = FALSE)[["elapsed"]])
  }
  cat(min(times), format(height, digits = 12), "\n")
}
