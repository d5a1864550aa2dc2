import { forall, isIntegerIn } from "eutaxy/spec";
import { longestStreak, pointsOf, teamsIn, topScore, type Match } from "./league";

const played = (matches: readonly Match[]) =>
  matches.length <= 380 && matches.every(({ goals }) => isIntegerIn(goals.home, 0, 30) && isIntegerIn(goals.away, 0, 30));

export const atMostThreePointsAMatch = forall(pointsOf, {
  when: (_team, matches) => played(matches),
  ensures: (team, matches) => isIntegerIn(pointsOf(team, matches), 0, 3 * matches.length),
});

export const aStreakIsNoLongerThanTheWins = forall(longestStreak, {
  ensures: (results) => longestStreak(results) <= results.filter((result) => result === "win").length,
});

export const sixStraightWinsCount = forall(longestStreak, {
  when: (results) => results.length >= 6 && results.slice(-6).every((result) => result === "win"),
  ensures: (results) => longestStreak(results) >= 6,
});

export const everyHostIsATeam = forall(teamsIn, {
  ensures: (matches) => {
    const teams = teamsIn(matches);
    return matches.every((match) => teams.has(match.home));
  },
});

export const nobodyBeatsTheTopScore = forall(topScore, {
  when: (scores) => scores.every((score) => isIntegerIn(score, 0, 1_000)),
  ensures: (scores) => scores.every((score) => score <= topScore(scores)),
});

export const somebodyHasTheTopScore = forall(topScore, {
  when: (scores) => scores.every((score) => isIntegerIn(score, 0, 1_000)),
  ensures: (scores) => scores.includes(topScore(scores)),
});
