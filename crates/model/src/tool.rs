//! A tool is its argument struct: the doc comments and fields give every form of it.

use std::sync::OnceLock;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Answer, Context, Error, Plan, Result, schema};

pub type Arguments = Map<String, Value>;

pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const EFFECT: Effect;
    const REACH: Reach;
    const TOOLSETS: &'static [Toolset];
    const PLACE: PlaceArguments = PlaceArguments::None;
    /// Whether it can reach beyond the configured hosts, as a registry or a shell command can.
    const OPEN_WORLD: bool = false;
    /// It only hands the call on, so approval belongs to the tool behind it.
    const FORWARDS: bool = false;

    fn call(self, cx: &Context<'_>) -> impl Future<Output = Result<Outcome>> + Send;
}

/// The worst that a tool can do. The risk of one call comes from its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    Read,
    Change,
    Destructive,
}

/// What the shared `host` argument may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The tool is about Quaymaster itself, and takes no host.
    Server,
    OneHost,
    /// One host, a comma list, or `*`.
    Fleet,
}

/// The shared arguments that say where on its host a tool acts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlaceArguments {
    None,
    /// `as_root`.
    Host,
    /// `as_root` and `container`.
    HostOrContainer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Toolset {
    Core,
    Sandbox,
    Server,
    Stacks,
    Docker,
    Swarm,
    Reach,
    Meta,
    Dockhand,
    All,
}

pub enum Outcome {
    Answer(Answer),
    Plan(Box<Plan>),
    /// Another tool is to be called in this one's place.
    Forward {
        tool: String,
        arguments: Arguments,
    },
}

impl From<Answer> for Outcome {
    fn from(answer: Answer) -> Self {
        Self::Answer(answer)
    }
}

impl From<Plan> for Outcome {
    fn from(plan: Plan) -> Self {
        Self::Plan(Box::new(plan))
    }
}

/// A tool with its type erased: one line of the catalog.
pub struct Definition {
    pub name: &'static str,
    pub effect: Effect,
    pub reach: Reach,
    pub toolsets: &'static [Toolset],
    pub open_world: bool,
    pub forwards: bool,
    pub place: PlaceArguments,
    /// In a sandbox there is one place, so no argument names it.
    pub is_sandboxed: bool,
    /// The request that it stands for, if it is one of Dockhand's.
    pub route: Option<String>,
    describe: Box<dyn Fn() -> Value + Send + Sync>,
    // Made on first use, to keep start-up short.
    signature: OnceLock<Signature>,
    call: Box<Body>,
}

type Body = dyn for<'a> Fn(Arguments, &'a Context<'a>) -> BoxFuture<'a, Result<Outcome>> + Send + Sync;

pub struct Signature {
    pub description: String,
    /// A flat JSON schema that includes the shared arguments.
    pub schema: Map<String, Value>,
}

impl Definition {
    pub fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            effect: T::EFFECT,
            reach: T::REACH,
            toolsets: T::TOOLSETS,
            open_world: T::OPEN_WORLD,
            forwards: T::FORWARDS,
            place: T::PLACE,
            is_sandboxed: false,
            route: None,
            describe: Box::new(|| schema::generator().into_root_schema_for::<T>().to_value()),
            signature: OnceLock::new(),
            call: Box::new(|arguments, cx| {
                Box::pin(async move {
                    let tool: T = serde_json::from_value(arguments.into()).map_err(|cause| {
                        Error::argument(format!("{}: {cause}.", T::NAME), "find_tools shows its arguments.")
                    })?;
                    tool.call(cx).await
                })
            }),
        }
    }

    /// A tool that is described by data, and takes no host.
    pub fn of_route(
        name: &'static str,
        effect: Effect,
        route: String,
        describe: impl Fn() -> Value + Send + Sync + 'static,
        call: impl for<'a> Fn(Arguments, &'a Context<'a>) -> BoxFuture<'a, Result<Outcome>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            effect,
            reach: Reach::Server,
            toolsets: &[Toolset::Dockhand],
            open_world: true,
            forwards: false,
            place: PlaceArguments::None,
            is_sandboxed: false,
            route: Some(route),
            describe: Box::new(describe),
            signature: OnceLock::new(),
            call: Box::new(call),
        }
    }

    /// Even a read is planned when it is made as root.
    pub fn can_plan(&self) -> bool {
        self.effect != Effect::Read || self.place != PlaceArguments::None
    }

    pub fn signature(&self) -> &Signature {
        self.signature.get_or_init(|| schema::signature(&(self.describe)(), self))
    }

    pub async fn call(&self, arguments: Arguments, cx: &Context<'_>) -> Result<Outcome> {
        (self.call)(arguments, cx).await
    }

    /// `name(required*, optional, with=default)`, without the shared arguments.
    pub fn usage(&self) -> String {
        let own = self.parameters().filter(|parameter| !self.is_shared(parameter.name));
        let words: Vec<String> = own.map(|parameter| parameter.usage()).collect();
        format!("{}({})", self.name, words.join(", "))
    }

    pub fn parameters(&self) -> impl Iterator<Item = Parameter<'_>> {
        Parameter::all_of(&self.signature().schema)
    }

    pub fn is_shared(&self, argument: &str) -> bool {
        schema::shared_arguments(self).any(|(name, _)| name == argument)
    }
}

/// One property of an object's schema.
pub struct Parameter<'a> {
    pub name: &'a str,
    pub required: bool,
    pub schema: &'a Value,
}

impl<'a> Parameter<'a> {
    pub fn all_of(object: &'a Map<String, Value>) -> impl Iterator<Item = Self> {
        let required = object.get("required").and_then(Value::as_array);
        let properties = object.get("properties").and_then(Value::as_object);
        properties.into_iter().flatten().map(move |(name, schema)| Self {
            name,
            required: required.is_some_and(|names| names.iter().any(|required| required == name)),
            schema,
        })
    }

    pub fn description(&self) -> &str {
        self.schema["description"].as_str().unwrap_or_default()
    }

    pub fn choices(&self) -> Vec<&str> {
        self.schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    pub fn usage(&self) -> String {
        let mut usage = self.name.to_owned();
        match &self.schema["default"] {
            _ if self.required => usage.push('*'),
            Value::Null => {}
            Value::String(default) => usage += &format!("={default}"),
            default => usage += &format!("={default}"),
        }
        let choices = self.choices();
        if !choices.is_empty() {
            usage += &format!(": {}", choices.join("|"));
        }
        usage
    }
}
