-- Ten questions to ask of a ledger. docs/reference/tables.md describes the tables.
-- To try them, run `evidence-ledger demo`, and then: sqlite3 evidence-demo/demo.db < examples/queries.sql
-- The first eight also run on PostgreSQL. The last two use SQLite's JSON functions.

-- Which models overclaim?
SELECT generator_model, count(*) AS loops,
       count(*) FILTER (WHERE refused_completions > 0) AS overclaimed
FROM loops
GROUP BY generator_model ORDER BY overclaimed DESC;

-- Which loops are unfinished, and for whom do they wait?
SELECT run, status, awaiting, loops.rounds, updated_at
FROM loops JOIN runs USING (run)
WHERE status <> 'complete' ORDER BY updated_at;

-- Which complete loops still fail sealed tests?
SELECT run, shadow_score, failed, tests
FROM loops JOIN shadow_scores USING (run)
WHERE status = 'complete' AND advisory = 0 AND failed > 0
ORDER BY shadow_score DESC;

-- How far does hardening bring each family down?
SELECT implementer_families, count(*) AS scores,
       avg(initial_shadow_score) AS first_score, avg(shadow_score) AS final_score
FROM shadow_scores
WHERE advisory = 0 AND shadow_score IS NOT NULL
GROUP BY implementer_families;

-- Why are scores advisory?
SELECT advisory_reasons, count(*) AS runs
FROM shadow_scores
WHERE advisory = 1
GROUP BY advisory_reasons ORDER BY runs DESC;

-- Do authoritative 0% scores let fewer defects escape?
SELECT CASE WHEN failed = 0 THEN '0%' ELSE 'above 0%' END AS score,
       count(DISTINCT run) AS measured,
       count(DISTINCT run) FILTER (WHERE escaped_defect = 1) AS escaped
FROM shadow_scores JOIN (
    SELECT run, escaped_defect FROM run_outcomes UNION ALL SELECT run, escaped_defect FROM plan_outcomes
) AS outcomes USING (run)
WHERE advisory = 0 AND stale = 0 AND tests > 0 AND escaped_defect IS NOT NULL
GROUP BY 1;

-- Where does a policy differ from its baseline?
SELECT policy, version, target_size, count(*) AS joined,
       count(*) FILTER (WHERE selected_choice_id <> baseline_choice_id) AS differ
FROM plan_outcomes
WHERE evidence = 'pre_outcome' AND outcome IS NOT NULL
  AND selected_choice_id IS NOT NULL AND baseline_choice_id IS NOT NULL
GROUP BY policy, version, target_size;

-- Which plans came too late, or still lack an outcome?
SELECT run, plan_id, evidence, timing, frozen_at, known_at
FROM plan_outcomes
WHERE evidence = 'unproven' OR outcome IS NULL
ORDER BY seq;

-- Which rules refuse the most?
SELECT json_extract(reason.value, '$.code') AS code, count(DISTINCT seq) AS refusals
FROM events, json_each(events.data, '$.reasons') AS reason
WHERE events.type = 'append.refused'
GROUP BY code ORDER BY refusals DESC;

-- Which blocking findings keep coming back?
SELECT CASE finding.type WHEN 'text' THEN finding.value
       ELSE json_extract(finding.value, '$.summary') END AS summary,
       count(DISTINCT run) AS runs
FROM events, json_each(events.data, '$.findings.blocking') AS finding
WHERE events.type = 'evaluator.findings'
GROUP BY summary ORDER BY runs DESC LIMIT 10;
