export interface Match {
  home: string;
  away: string;
  goals: { home: number; away: number };
}

export function pointsOf(team: string, matches: readonly Match[]): number {
  let points = 0;
  for (let i = 0; i < matches.length; i++) {
    const { home, away, goals } = matches[i];
    if (home !== team && away !== team) continue;
    const margin = home === team ? goals.home - goals.away : goals.away - goals.home;
    points += margin > 0 ? 3 : margin === 0 ? 1 : 0;
  }
  return points;
}

export function longestStreak(results: readonly ("win" | "draw" | "loss")[]): number {
  let best = 0;
  let run = 0;
  for (const result of results) {
    if (result === "win") {
      run++;
    } else {
      best = Math.max(best, run);
      run = 0;
    }
  }
  return best;
}

export function teamsIn(matches: readonly Match[]): Set<string> {
  const teams = new Set<string>();
  for (const match of matches) {
    teams.add(match.home);
    teams.add(match.away);
  }
  return teams;
}

export const topScore = (scores: readonly number[]): number => Math.max(...scores);
