use cam_host::{
    route::{Audience, Upstream},
    secrets::Secrets,
};

use super::*;

const PORT: u16 = 9000;

/// A standby, what it observes, and a clock that moves only when a test says so.
struct Scene {
    standby: Standby,
    route: Route,
    seen: Observation,
    now: Instant,
}

impl Scene {
    /// Codex is connected, no engine runs, and nothing has the port yet.
    fn new() -> Self {
        Self {
            standby: Standby::default(),
            route: Route::new(
                &Secrets::random(),
                PORT,
                Upstream::Codex,
                Audience::SameUser,
            ),
            seen: Observation {
                is_current: true,
                has_own_lock: true,
                codex_dir_exists: true,
                standby_dir_exists: true,
                ..Observation::default()
            },
            now: Instant::now(),
        }
    }

    /// The standby listens and waits.
    fn listening() -> Self {
        let mut scene = Self::new();
        assert_eq!(scene.begin_round(), listen(Duration::ZERO));
        scene.seen.held_port = Some(PORT);
        scene.seen.standby_has_port = true;
        scene.seen.is_listening = true;
        scene.check(Event::PortUpdated, wait());
        scene
    }

    /// The port has stayed busy, and the standby is asking what has it.
    fn probing() -> Self {
        let mut scene = Self::new();
        scene.begin_round();
        scene.check(Event::PortUpdated, Action::CheckPort(PORT));
        scene.check(port_checked(false), Action::AwaitPortClosing);
        scene.now += PORT_CLOSING;
        scene.check(Event::RecheckDue, Action::CheckPort(PORT));
        scene.check(port_checked(false), Action::Probe(PORT));
        scene
    }

    /// The route is out because of another process, and the standby is finding the port.
    fn paused() -> Self {
        let mut scene = Self::new();
        scene.seen.is_paused = true;
        scene.check(
            Event::Settings {
                route: None,
                disconnected: false,
            },
            Action::Release,
        );
        scene.check(Event::PortUpdated, Action::ReviewPause);
        scene.check(Event::PauseReviewed, Action::FindWantedPort);
        scene
    }

    /// The plugin was removed just now, and the standby took the route out.
    fn lingering() -> Self {
        let mut scene = Self::listening();
        scene.seen.is_current = false;
        scene.seen.standby_dir_exists = false;
        let route = Some(scene.route.clone());
        scene.check(
            Event::Settings {
                route,
                disconnected: true,
            },
            Action::ClearStop,
        );
        scene
    }

    #[track_caller]
    fn check(&mut self, event: Event, expected: Action) {
        assert_eq!(self.standby.step(event, &self.seen, self.now), expected);
    }

    /// Returns what the standby does with the port.
    fn begin_round(&mut self) -> Action {
        self.check(Event::RoundDue, Action::CheckSettings);
        let settings = Event::Settings {
            route: Some(self.route.clone()),
            disconnected: false,
        };
        self.standby.step(settings, &self.seen, self.now)
    }

    fn run_engine(&mut self, pid: u32, port: u16) {
        self.seen.engine = Some(EngineRecord { port, pid });
        self.seen.engine_needs_port = true;
        self.seen.is_listening = false;
    }
}

fn listen(timeout: Duration) -> Action {
    Action::Listen {
        port: PORT,
        timeout,
    }
}

fn port_checked(is_free: bool) -> Event {
    Event::PortChecked {
        port: PORT,
        is_free,
    }
}

fn probed(is_our_engine: bool) -> Event {
    Event::Probed {
        port: PORT,
        is_our_engine,
    }
}

fn announced(pid: u32, accepted: bool) -> Event {
    Event::Announced { pid, accepted }
}

#[test]
fn a_connection_starts_the_engine_and_a_failure_is_not_retried_at_once() {
    let mut scene = Scene::listening();
    scene.check(Event::Connection, Action::StartEngine);
    scene.check(Event::EngineFailed, Action::Sleep(repair::INTERVAL));
}

#[test]
fn a_starting_engine_gets_the_port() {
    let mut scene = Scene::listening();
    scene.seen.engine_needs_port = true;
    scene.check(Event::Connection, Action::CheckSettings);
    assert_eq!(scene.begin_round(), Action::Reserve(PORT));
}

#[test]
fn stops_listening_for_an_engine_that_started_while_it_bound_the_port() {
    let mut scene = Scene::listening();
    scene.seen.engine_needs_port = true;
    scene.check(Event::PortUpdated, Action::Reserve(PORT));
}

#[test]
fn gives_an_exiting_engine_time_to_close_the_port() {
    let mut scene = Scene::listening();
    scene.seen.is_listening = false;
    assert_eq!(scene.begin_round(), listen(PORT_CLOSING));
}

#[test]
fn after_cam_stop_it_starts_no_engine_and_watches_a_port_that_it_could_not_keep() {
    let mut scene = Scene::listening();
    scene.seen.is_stopped = true;
    scene.check(Event::Connection, Action::CheckSettings);
    let guard = Action::Guard {
        port: PORT,
        timeout: PORT_CLOSING,
    };
    assert_eq!(scene.begin_round(), guard);
    scene.seen.standby_has_port = false;
    scene.check(Event::PortUpdated, Action::CheckPort(PORT));
    scene.check(port_checked(true), wait());
}

#[test]
fn announces_the_route_to_each_engine_until_it_accepts() {
    let mut scene = Scene::listening();
    scene.run_engine(1, PORT);
    for accepted in [false, true] {
        scene.check(Event::PortUpdated, Action::Announce { pid: 1 });
        scene.check(announced(1, accepted), wait());
    }
    scene.check(Event::PortUpdated, wait());
    scene.run_engine(2, PORT);
    scene.check(Event::PortUpdated, Action::Announce { pid: 2 });
}

#[test]
fn an_engine_on_another_port_has_the_route_only_once_it_accepts() {
    let mut scene = Scene::listening();
    scene.run_engine(1, PORT + 1);
    scene.check(announced(1, false), Action::CheckPort(PORT));
    scene.check(announced(1, true), wait());
}

#[test]
fn takes_the_route_out_when_another_process_has_the_port() {
    let mut scene = Scene::probing();
    scene.check(probed(false), Action::Pause(PORT));
    scene.check(Event::Edited, wait());
}

#[test]
fn keeps_the_route_if_the_port_turns_out_to_be_ours() {
    let mut scene = Scene::probing();
    scene.check(probed(true), wait());

    // The next round allows time for the port to close again.
    scene.begin_round();
    scene.check(port_checked(false), Action::AwaitPortClosing);

    let mut scene = Scene::probing();
    scene.run_engine(1, PORT);
    scene.check(probed(false), wait());
}

#[test]
fn edits_nothing_if_it_was_uninstalled_during_a_probe() {
    let mut scene = Scene::probing();
    scene.seen.is_current = false;
    scene.check(probed(false), Action::Exit);
}

#[test]
fn puts_the_route_back_once_it_holds_the_port() {
    let mut scene = Scene::paused();
    scene.check(Event::WantedPort(None), wait());
    scene.check(Event::WantedPort(Some(PORT)), Action::CheckPort(PORT));
    scene.check(port_checked(false), wait());
    scene.check(port_checked(true), Action::Claim(PORT));
    scene.check(Event::Claimed(PORT), wait());
    scene.seen.held_port = Some(PORT);
    scene.check(Event::Claimed(PORT), Action::Resume(PORT));
}

#[test]
fn suspends_the_route_before_it_ends_unless_it_has_been_replaced() {
    let mut scene = Scene::listening();
    scene.check(Event::Terminated, Action::SuspendAndExit);
    scene.seen.is_current = false;
    scene.check(Event::Terminated, Action::Exit);
}

#[test]
fn puts_the_route_back_only_on_the_port_that_a_running_engine_has() {
    let mut scene = Scene::paused();
    scene.run_engine(1, PORT);
    scene.check(Event::WantedPort(Some(PORT + 1)), wait());
    scene.check(Event::WantedPort(Some(PORT)), Action::Resume(PORT));
}

#[test]
fn waits_for_the_previous_standby_to_go() {
    let mut scene = Scene::new();
    scene.seen.has_own_lock = false;
    scene.check(Event::RoundDue, Action::TakeOwnLock);
    scene.check(
        Event::OwnLock { taken: false },
        Action::Sleep(PREDECESSOR_POLL),
    );
    scene.check(Event::OwnLock { taken: true }, Action::CheckSettings);
}

#[test]
fn answers_the_old_route_for_a_minute_after_the_plugin_is_removed() {
    let mut scene = Scene::lingering();
    scene.now += LINGER - Duration::from_secs(1);
    scene.check(Event::RoundDue, listen(PORT_CLOSING));
    scene.check(Event::PortUpdated, wait());
    scene.check(Event::Connection, Action::StartEngine);
    scene.now += Duration::from_secs(1);
    scene.check(Event::RoundDue, Action::Exit);
}

#[test]
fn stops_lingering_when_codex_is_reconnected_or_deleted_or_cam_is_stopped() {
    let changes: [fn(&mut Observation); 3] = [
        |seen| seen.standby_dir_exists = true,
        |seen| seen.codex_dir_exists = false,
        |seen| seen.is_stopped = true,
    ];
    for change in changes {
        let mut scene = Scene::lingering();
        change(&mut scene.seen);
        scene.check(Event::Connection, Action::Exit);
    }
}
