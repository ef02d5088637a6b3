format: jb-book
root: book/welcome
parts:
  - caption: Foundations
    numbered: 1
    chapters:
      - file: book/scores-and-errors
      - file: book/item-response-models
      - file: book/fitting-and-scoring
  - caption: Classical test theory through IRT
    numbered: 1
    chapters:
      - file: book/true-scores
      - file: book/pass-or-fail
  - caption: Freeing the curves
    numbered: 1
    chapters:
      - file: book/kernel-smoothing
      - file: book/order-alone
  - caption: Freeing the population
    numbered: 1
    chapters:
      - file: book/davidian-curves
      - file: book/dirichlet-process
      - file: book/semiparametric-rasch
  - caption: Does it matter?
    numbered: 1
    chapters:
      - file: book/recovering-true-scores
      - file: book/admissions-test
      - file: book/when-flexibility-pays
      - file: book/your-own-exam
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/api
      - file: book/calibration
      - file: book/coming-from-r
      - file: book/instructors
      - file: book/data
      - file: book/bibliography
